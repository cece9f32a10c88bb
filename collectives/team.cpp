#include "collectives/team.hpp"

#include <unordered_map>

namespace minimpi::collectives {

Placement::Placement(std::span<const std::uint64_t> hosts) {
    std::unordered_map<std::uint64_t, int> numbers;
    for (int rank = 0; rank < std::ssize(hosts); ++rank) {
        const auto [entry, first] = numbers.try_emplace(hosts[rank], this->hosts());
        if (first) {
            leaders_.push_back(rank);
            ranks_.emplace_back();
        }
        std::vector<int>& local_ranks = ranks_[entry->second];
        locations_.push_back({entry->second, static_cast<int>(local_ranks.size())});
        local_ranks.push_back(rank);
    }
}

}  // namespace minimpi::collectives
