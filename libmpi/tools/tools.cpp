#include "libmpi/tools/tools.hpp"

#include "libmpi/tools/control.hpp"
#include "libmpi/tools/performance.hpp"

namespace minimpi::tools {
namespace {

constinit int open_tools = 0;

}  // namespace

void initialize() { ++open_tools; }

void finalize() {
    if (--open_tools > 0) return;
    ControlHandle::for_each_user_made([](ControlHandle& handle) { handle.take_handle(); });
    MeasuringSession::for_each_user_made([](MeasuringSession& session) { session.take_handle(); });
}

bool initialized() { return open_tools > 0; }

}  // namespace minimpi::tools
