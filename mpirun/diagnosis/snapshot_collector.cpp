#include "mpirun/diagnosis/snapshot_collector.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <elfutils/libdwfl.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "mpirun/diagnosis/report.hpp"
#include "support/posix.hpp"
#include "support/processes.hpp"
#include "support/text.hpp"
#include "support/wire.hpp"

namespace minimpi::launcher {
namespace {

/// Loaded late, since linking it would delay the start of every job.
void* libdw() {
    static void* const library = ::dlopen("libdw.so.1", RTLD_NOW);
    return library;
}

#define LIBDW(function) reinterpret_cast<decltype(&::function)>(::dlsym(libdw(), #function))

std::string demangled(const char* symbol) {
    // A C function's name, such as f, could pass for that of a type.
    if (!std::string_view(symbol).starts_with("_Z")) return symbol;
    const std::unique_ptr<char, void (*)(void*)> name(abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr),
                                                      std::free);
    return name ? name.get() : symbol;
}

/// Asks each compilation unit, since `dwfl_module_getsrc` needs an index that Clang does not write.
Dwarf_Line* source_line(Dwfl_Module* module, std::uint64_t address) {
    const auto next_unit = LIBDW(dwfl_module_nextcu);
    const auto holds = LIBDW(dwarf_haspc);
    Dwarf_Addr bias = 0;
    for (Dwarf_Die* unit = next_unit(module, nullptr, &bias); unit; unit = next_unit(module, unit, &bias)) {
        if (holds(unit, address - bias) > 0) return LIBDW(dwarf_getsrc_die)(unit, address - bias);
    }
    return nullptr;
}

Place look_up(Dwfl_Module* module, std::uint64_t address) {
    Place place;
    if (const char* symbol = LIBDW(dwfl_module_addrname)(module, address))
        place.function = printable(demangled(symbol));
    if (Dwarf_Line* line = source_line(module, address)) {
        LIBDW(dwarf_lineno)(line, &place.line);
        if (const char* file = LIBDW(dwarf_linesrc)(line, nullptr, nullptr)) place.file = printable(file);
    }
    return place;
}

}  // namespace

std::vector<Place> Locator::locate(std::string memory_map, std::span<const std::uint64_t> addresses) {
    std::vector<Place> places(addresses.size());
    if (!libdw() || memory_map.empty()) return places;
    // libdw's standard search for debug information may go to a server on the network.
    const Dwfl_Callbacks callbacks{.find_elf = LIBDW(dwfl_linux_proc_find_elf),
                                   .find_debuginfo = LIBDW(dwfl_build_id_find_debuginfo)};
    const std::unique_ptr<Dwfl, void (*)(Dwfl*)> session(LIBDW(dwfl_begin)(&callbacks), LIBDW(dwfl_end));
    const std::unique_ptr<FILE, int (*)(FILE*)> map(::fmemopen(memory_map.data(), memory_map.size(), "r"), std::fclose);
    if (!session || !map) return places;
    LIBDW(dwfl_linux_proc_maps_report)(session.get(), map.get());
    LIBDW(dwfl_report_end)(session.get(), nullptr, nullptr);

    for (std::size_t index = 0; index < addresses.size(); ++index) {
        Dwfl_Module* module = LIBDW(dwfl_addrmodule)(session.get(), addresses[index]);
        if (!module) continue;
        Dwarf_Addr start = 0;
        const std::string file =
            LIBDW(dwfl_module_info)(module, nullptr, &start, nullptr, nullptr, nullptr, nullptr, nullptr);
        const std::uint64_t offset = addresses[index] - start;
        const auto [entry, is_new] = known_.try_emplace({file, offset});
        if (is_new) {
            entry->second = look_up(module, addresses[index]);
            entry->second.address = text("{}+{:#x}", printable(file.substr(file.rfind('/') + 1)), offset);
        }
        places[index] = entry->second;
    }
    return places;
}

#undef LIBDW

std::string backtrace_of(const oob::Crash& crash) {
    if (!libdw()) return "\n  Install libdw, from elfutils, for a backtrace.";
    const std::span stack(crash.stack.begin(), std::ranges::find(crash.stack, 0));
    std::string lines;
    int depth = 0;
    for (const Place& place : Locator().locate(crash.memory_map, stack)) {
        lines += text("\n  #{} {} {}", depth++, place.function.empty() ? "?" : place.function,
                      describe({.file = place.file, .line = place.line, .address = place.address}));
        if (place.function == "main") break;
    }
    return lines;
}

namespace {

/// A sleeping rank answers at once, and one that polls within a tenth of a second.
constexpr Seconds time_to_answer{0.3};

bool fits(const oob::Snapshot& snapshot, int job_size) {
    const auto valid_need = [&](const oob::Need& need) {
        return need.kind <= oob::Need::Kind::unknown && need.ranks.fits(job_size);
    };
    const auto valid_peer = [&](const oob::Connection& end) { return end.peer >= 0 && end.peer < job_size; };
    return std::ranges::all_of(snapshot.needs, valid_need) && std::ranges::all_of(snapshot.connections, valid_peer);
}

bool is_stopped(pid_t pid) {
    const std::optional<ProcessStatus> process = status_of(pid);
    return process && process->stopped();
}

void add_places(std::vector<RankState>& ranks) {
    Locator locator;
    for (RankState& state : ranks) {
        if (state.wait) {
            const std::string memory_map = read_small_file(text("/proc/{}/maps", state.pid));
            state.place = locator.locate(memory_map, {&state.wait->address, 1}).front();
        } else if (state.phase != RankState::Phase::exited) {
            state.stopped = is_stopped(state.pid);
        }
    }
}

}  // namespace

SnapshotCollector::SnapshotCollector(EventLoop& loop, const Uplink& uplink, Ranks ranks)
    : loop_(loop), uplink_(uplink), ranks_(std::move(ranks)) {}

void SnapshotCollector::survey(oob::Survey survey) {
    latest_ = survey;
    for (const RankState& state : ranks_.list()) {
        if (state.phase == RankState::Phase::using_mpi) ask(state.rank);
    }
}

void SnapshotCollector::ask(int rank) {
    if (unanswered_.insert(rank).second) ranks_.send(rank, latest_);
}

void SnapshotCollector::collect(Collect request) {
    Collection& collection = collection_.emplace(Collection{std::move(request)});
    for (const RankState& state : ranks_.list()) {
        if (state.phase == RankState::Phase::using_mpi) collection.silent.insert(state.rank);
    }
    survey({collection.request.survey});
    patience_.start(time_to_answer, [this] { conclude(); });
    if (collection.silent.empty()) conclude();
}

void SnapshotCollector::hear(int rank, oob::Snapshot snapshot, int job_size) {
    if (!fits(snapshot, job_size)) throw wire::Malformed("a snapshot of another job");
    uplink_(RankWaits{rank, snapshot});
    if (snapshot.survey == 0) return;
    unanswered_.erase(rank);
    if (snapshot.survey < latest_.number) ask(rank);
    const oob::Snapshot& answer = latest_answers_[rank] = std::move(snapshot);
    if (!collection_ || answer.survey < collection_->request.survey) return;
    collection_->silent.erase(rank);
    if (collection_->silent.empty()) conclude();
}

void SnapshotCollector::conclude() {
    patience_.cancel();
    const Collect& request = collection_->request;
    HostState host{request.survey, ranks_.list()};
    for (RankState& state : host.ranks) {
        const auto answer = latest_answers_.find(state.rank);
        if (answer == latest_answers_.end() || state.phase != RankState::Phase::using_mpi) continue;
        if (answer->second.survey >= request.survey || request.known_to_wait.contains(state.rank))
            state.wait = answer->second;
    }
    collection_.reset();
    locating_.add([this, host = std::move(host)]() mutable {
        add_places(host.ranks);
        loop_.post([this, host = std::move(host)]() mutable { uplink_(std::move(host)); });
    });
}

}  // namespace minimpi::launcher
