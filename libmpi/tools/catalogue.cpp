// Variables are worked out from the engine's own records when they are read, so unread ones cost nothing.
#include "libmpi/tools/catalogue.hpp"

#include <numeric>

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

std::uint64_t posted_receives(const engine::Engine& engine, std::string_view) {
    return sum_over(engine.inbound().posted().in_order(), [](const engine::Receive&) { return 1; });
}

std::uint64_t unexpected_messages(const engine::Engine& engine, std::string_view) {
    return sum_over(engine.inbound().unexpected().in_order(), [](const engine::Message&) { return 1; });
}

std::uint64_t unexpected_bytes(const engine::Engine& engine, std::string_view) {
    return sum_over(engine.inbound().unexpected().in_order(),
                    [](const engine::Message& message) { return message.eager ? message.size : 0; });
}

template <auto count>
std::uint64_t sum_over_peers(const engine::Engine& engine, std::string_view transport) {
    std::uint64_t sum = 0;
    for (const auto& [name, peer] : engine.peers()) {
        if (transport.empty() || peer.channel().describe().starts_with(transport)) sum += (peer.*count)();
    }
    return sum;
}

std::uint64_t reconnects(const engine::Engine& engine, std::string_view) {
    std::uint64_t sum = 0;
    for (const auto& [name, peer] : engine.peers()) sum += peer.channel().reconnects();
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
    return Process::joined() ? measure(Process::current().engine(), transport) : 0;
}

std::span<const PerformanceVariable> performance_variables() { return catalogue().variables; }
std::span<const Category> categories() { return catalogue().categories; }

}  // namespace minimpi::tools
