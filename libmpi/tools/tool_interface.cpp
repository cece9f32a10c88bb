// Variables are worked out from the engine's own records when they are read, so unread ones cost nothing.
#include "libmpi/tools/tool_interface.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "libmpi/core/error.hpp"
#include "libmpi/runtime/process.hpp"
#include "support/settings.hpp"
#include "support/text.hpp"
#include "transports/registry.hpp"

namespace minimpi::tools {
namespace {

template <class Queue, class Weight>
std::uint64_t sum_over(const Queue& queue, Weight weight) {
    std::uint64_t sum = 0;
    for (const auto* item = queue.front(); item; item = Queue::after(*item)) sum += weight(*item);
    return sum;
}

std::uint64_t posted_receives(const engine::Vci& vci, std::string_view) {
    return sum_over(vci.inbound().posted().in_order(), [](const engine::Receive&) { return 1; });
}

std::uint64_t unexpected_messages(const engine::Vci& vci, std::string_view) {
    return sum_over(vci.inbound().unexpected().in_order(), [](const engine::Message&) { return 1; });
}

std::uint64_t unexpected_bytes(const engine::Vci& vci, std::string_view) {
    return sum_over(vci.inbound().unexpected().in_order(),
                    [](const engine::Message& message) { return message.eager ? message.size : 0; });
}

template <auto count>
std::uint64_t sum_over_peers(const engine::Vci& vci, std::string_view transport) {
    std::uint64_t sum = 0;
    for (const auto& [name, peer] : vci.peers()) {
        if (transport.empty() || peer.channel().describe().starts_with(transport)) sum += (peer.*count)();
    }
    return sum;
}

std::uint64_t reconnects(const engine::Vci& vci, std::string_view) {
    std::uint64_t sum = 0;
    for (const auto& [name, peer] : vci.peers()) sum += peer.channel().reconnects();
    return sum;
}

class Catalogue {
public:
    Catalogue() {
        categories.push_back({"settings", "The MINIMPI_* environment variables."});
        std::vector<int>& settings = categories.back().control_variables;
        settings.resize(setting_table().size());
        std::iota(settings.begin(), settings.end(), 0);

        categories.push_back({"queues", "Operations and messages that wait for each other."});
        constexpr int level = MPI_T_PVAR_CLASS_LEVEL;
        add({"posted_receives", "Receives that no message has matched yet.", level, {}, posted_receives});
        add({"unexpected_messages", "Messages that no receive has matched yet.", level, {}, unexpected_messages});
        add({"unexpected_bytes", "The data that is buffered for unexpected messages.", level, {}, unexpected_bytes});
        add({"unfinished_sends",
             "Sends that have begun and are not complete.",
             level,
             {},
             sum_over_peers<&engine::Peer::unfinished_sends>});

        categories.push_back({"transports", "What has passed between this process and its peers."});
        for (const transports::Kind& kind : transports::kinds()) {
            add({text("{}_bytes_sent", kind.name), text("Bytes sent by {}, with the headers of messages.", kind.name),
                 MPI_T_PVAR_CLASS_AGGREGATE, kind.name, sum_over_peers<&engine::Peer::bytes_sent>});
            add({text("{}_bytes_received", kind.name),
                 text("Bytes received by {}, with the headers of messages.", kind.name), MPI_T_PVAR_CLASS_AGGREGATE,
                 kind.name, sum_over_peers<&engine::Peer::bytes_received>});
        }
        add({"reconnects", "Connections to peers that have been made anew.", MPI_T_PVAR_CLASS_COUNTER, {}, reconnects});
    }

    std::vector<PerformanceVariable> variables;
    std::vector<Category> categories;

private:
    void add(PerformanceVariable variable) {
        categories.back().performance_variables.push_back(static_cast<int>(variables.size()));
        variables.push_back(std::move(variable));
    }
};

const Catalogue& catalogue() {
    static const auto* const made = new Catalogue;
    return *made;
}

}  // namespace

bool PerformanceVariable::is_level() const { return variable_class == MPI_T_PVAR_CLASS_LEVEL; }
std::uint64_t PerformanceVariable::sample() const {
    if (!Process::joined()) return 0;
    std::uint64_t sum = 0;
    for (const engine::Vci* vci : Process::current().engine().vcis()) sum += measure(*vci, transport);
    return sum;
}

std::span<const PerformanceVariable> performance_variables() { return catalogue().variables; }
std::span<const Category> categories() { return catalogue().categories; }

namespace {

/// Only the environment can hold a longer value.
constexpr std::size_t longest_written_value = 1023;

}  // namespace

ControlHandle::ControlHandle(const Setting& setting)
    : setting_(setting), capacity_(static_cast<int>(std::max(longest_written_value, value_of(setting).size()) + 1)) {}

void ControlHandle::read(char* buffer) const { buffer[value_of(setting_).copy(buffer, capacity_ - 1)] = '\0'; }

void ControlHandle::write(const char* value) const {
    const std::size_t length = ::strnlen(value, capacity_);
    if (length > longest_written_value) fail(MPI_T_ERR_INVALID, "the value is too long");
    try {
        if (!override_setting(setting_, {value, length})) fail(MPI_T_ERR_CVAR_SET_NEVER, "the settings are in use");
    } catch (const BadSetting& refusal) {
        throw Error(MPI_T_ERR_INVALID, refusal.what());
    }
}

void Measurement::set_running(bool running) {
    if (variable_.is_level()) fail(MPI_T_ERR_PVAR_NO_STARTSTOP, "{} is continuous", variable_.name);
    kept_ = exchange(0);
    running_ = running;
}

std::uint64_t Measurement::exchange(std::uint64_t value) {
    if (variable_.is_level()) fail(MPI_T_ERR_PVAR_NO_WRITE, "{} is read-only", variable_.name);
    // One sample serves the old value and the new, so nothing is lost between them.
    const std::uint64_t now = variable_.sample();
    const std::uint64_t growth = now - std::exchange(mark_, now);
    return std::exchange(kept_, value) + (running_ ? growth : 0);
}

MeasuringSession::~MeasuringSession() {
    for (Measurement* measurement : measurements_) measurement->take_handle();
}

MPI_T_pvar_handle MeasuringSession::add(const PerformanceVariable& variable) {
    const Ref<Measurement> measurement = make_ref<Measurement>(variable);
    MPI_T_pvar_handle handle = measurement->give_handle();
    measurements_.push_back(measurement.get());
    return handle;
}

void MeasuringSession::remove(Measurement& measurement) {
    std::erase(measurements_, &measurement);
    measurement.take_handle();
}

Measurement& MeasuringSession::find(MPI_T_pvar_handle handle) const {
    const auto found = std::ranges::find(measurements_, Measurement::find_user_made(handle));
    if (found == measurements_.end()) fail(MPI_T_ERR_INVALID_HANDLE, "the handle is not one of this session");
    return **found;
}

void MeasuringSession::apply(MPI_T_pvar_handle handle, FunctionRef<void(Measurement&)> change) const {
    if (handle != MPI_T_PVAR_ALL_HANDLES) return change(find(handle));
    for (Measurement* measurement : measurements_) {
        if (!measurement->variable().is_level()) change(*measurement);
    }
}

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
