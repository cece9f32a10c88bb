// The list of transports. Its order is the same in every process, so that both ends of a pair pick the same one.
#include "transports/registry.hpp"

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace minimpi::transports {
namespace {

constexpr std::array all_kinds{
    Kind{"self", open_self},
    Kind{"shm", open_shm},
#ifdef MINIMPI_OFI
    Kind{"ofi", open_ofi},
#else
    Kind{"ofi", nullptr},
#endif
    Kind{"tcp", open_tcp},
};

}  // namespace

std::span<const Kind> kinds() { return all_kinds; }

std::vector<Kind> select_kinds(const std::vector<std::string>& choice) {
    const bool excluding = choice.empty() || choice.front().starts_with('^');
    std::vector<std::string_view> named;
    for (const std::string_view word : choice) {
        named.push_back(word.substr(excluding && word.starts_with('^') ? 1 : 0));
        if (std::ranges::find(all_kinds, named.back(), &Kind::name) != all_kinds.end()) continue;
        std::string known;
        for (const Kind& kind : all_kinds) known += text("{}{}", known.empty() ? "" : ", ", kind.name);
        throw BadSetting(
            text("there is no transport {}; MINIMPI_TRANSPORTS and --mca btl take {}", quote(word), known));
    }
    std::vector<Kind> selected;
    for (const Kind& kind : all_kinds) {
        const bool is_named = std::ranges::find(named, kind.name) != named.end();
        if (kind.name != "self" && is_named == excluding) continue;
        if (kind.open) {
            selected.push_back(kind);
        } else if (is_named && std::ranges::find(named, "tcp") == named.end()) {
            throw BadSetting(text("this MiniMPI was built without the transport {}", kind.name));
        }
    }
    return selected;
}

}  // namespace minimpi::transports
