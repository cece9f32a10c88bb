#include "libmpi/comm/communicator.hpp"

#include <algorithm>
#include <array>

#include "libmpi/core/abi.hpp"
#include "libmpi/runtime/process.hpp"
#include "support/hash.hpp"

namespace minimpi {
namespace {

constexpr std::array assertion_keys{"mpi_assert_no_any_tag", "mpi_assert_no_any_source", "mpi_assert_exact_length",
                                    "mpi_assert_allow_overtaking", "mpi_assert_strict_persistent_collective_ordering"};

}  // namespace

void CommunicatorHints::update(const Info& info) {
    for (unsigned bit = 0; bit < assertion_keys.size(); ++bit) {
        const std::string* value = info.get(assertion_keys[bit]);
        if (value && *value == "true") assertions_ |= 1U << bit;
        if (value && *value == "false") assertions_ &= ~(1U << bit);
    }
}

Ref<Info> CommunicatorHints::report() const {
    auto info = make_ref<Info>();
    for (unsigned bit = 0; bit < assertion_keys.size(); ++bit) {
        // Open MPI's programs have no room for the longest.
        if (std::ssize(std::string_view(assertion_keys[bit])) >= program_constants.max_info_key) continue;
        info->set(assertion_keys[bit], (assertions_ >> bit & 1U) ? "true" : "false");
    }
    info->set("mpi_memory_alloc_kinds", supported_memory_kinds);
    if (hardware_resource) info->set("mpi_hw_resource_type", hardware_resource);
    return info;
}

Communicator::Communicator(Ref<Group> local, Ref<Group> remote, engine::Context context, Ref<ErrorHandler> handler,
                           std::uint64_t turn)
    : Domain(context),
      error_handler(std::move(handler)),
      local_(std::move(local)),
      remote_(std::move(remote)),
      engine_(process().engine()),
      turn_(turn) {}

Communicator::Communicator(MPI_Comm predefined, const Ref<Group>& group, const char* predefined_name)
    : Object(static_cast<std::uint32_t>(handle_value(predefined))),
      Domain(mix(group->fingerprint(), std::string_view(predefined_name))),
      error_handler(ErrorHandler::find(MPI_ERRORS_ARE_FATAL)),
      name(predefined_name),
      local_(group),
      remote_(group),
      engine_(process().engine()) {}

engine::Vci& Communicator::choose_vci() const {
    return process().vci_for(local_->members(), remote_->members(), turn_);
}

engine::Peer& Communicator::meet(int rank) const { return *(peers_[rank] = &vci_.peer(remote_->members()[rank])); }

std::string Communicator::printable_name() const {
    if (name.empty()) return text("an unnamed communicator of {}", size());
    return name == "MPI_COMM_WORLD" || name == "MPI_COMM_SELF" ? name : quote(name);
}

std::uint64_t Communicator::next_construction() { return mix(mix(context(), "child"), constructions_++); }

void Communicator::close() {
    attributes.clear(handle());
    for (const auto& part : parts_) {
        if (part) part->close();
    }
}

int compare(const Communicator& first, const Communicator& second) {
    if (&first == &second) return MPI_IDENT;
    static_assert(MPI_IDENT < MPI_SIMILAR && MPI_SIMILAR < MPI_UNEQUAL);
    const int worse = std::max(compare(first.local_group(), second.local_group()),
                               compare(first.remote_group(), second.remote_group()));
    return worse == MPI_IDENT ? MPI_CONGRUENT : worse;
}

}  // namespace minimpi
