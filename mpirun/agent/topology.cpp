// Asks hwloc for the machine's layout. The library is loaded here and not linked, so that a job that binds nothing
// neither needs it nor waits for it.
#include <dlfcn.h>
#include <hwloc.h>

#include <memory>
#include <stdexcept>

#include "mpirun/agent/binding.hpp"
#include "support/text.hpp"

namespace minimpi::launcher {
namespace {

static_assert(HWLOC_API_VERSION >> 16 == 2, "the library's name below is that of hwloc 2");

void* hwloc_symbol(const char* name) {
    static void* const library = ::dlopen("libhwloc.so.15", RTLD_NOW);
    void* symbol = library ? ::dlsym(library, name) : nullptr;
    if (symbol) return symbol;
    throw std::runtime_error(text("binding needs hwloc 2 ({}). Install it, or use --bind-to none", ::dlerror()));
}

#define MINIMPI_HWLOC(function) reinterpret_cast<decltype(&(function))>(hwloc_symbol(#function))

std::vector<hwloc_obj_t> objects_of(hwloc_topology_t topology, hwloc_obj_type_t type) {
    const int depth = MINIMPI_HWLOC(hwloc_get_type_depth)(topology, type);
    std::vector<hwloc_obj_t> objects;
    for (hwloc_obj_t object = MINIMPI_HWLOC(hwloc_get_obj_by_depth)(topology, depth, 0); object;
         object = object->next_cousin) {
        objects.push_back(object);
    }
    return objects;
}

/// The index of the first of `parts` that holds `cpu`, or `otherwise` on a machine that has no such parts.
int part_holding(const std::vector<hwloc_obj_t>& parts, unsigned cpu, int otherwise) {
    const auto holds = MINIMPI_HWLOC(hwloc_bitmap_isset);
    for (const hwloc_obj* part : parts) {
        if (holds(part->cpuset, cpu)) return static_cast<int>(part->logical_index);
    }
    return otherwise;
}

}  // namespace

std::vector<Cpu> discover_cpus(const CpuMask& allowed) {
    hwloc_topology_t topology = nullptr;
    checked(MINIMPI_HWLOC(hwloc_topology_init)(&topology), "hwloc cannot start");
    const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(topology,
                                                                            MINIMPI_HWLOC(hwloc_topology_destroy));
    checked(MINIMPI_HWLOC(hwloc_topology_load)(topology), "hwloc cannot read the machine's layout");

    const auto cores = objects_of(topology, HWLOC_OBJ_CORE);
    const auto l1_caches = objects_of(topology, HWLOC_OBJ_L1CACHE);
    const auto l2_caches = objects_of(topology, HWLOC_OBJ_L2CACHE);
    const auto l3_caches = objects_of(topology, HWLOC_OBJ_L3CACHE);
    const auto numa_nodes = objects_of(topology, HWLOC_OBJ_NUMANODE);
    const auto sockets = objects_of(topology, HWLOC_OBJ_PACKAGE);
    std::vector<Cpu> cpus;
    for (const hwloc_obj* thread : objects_of(topology, HWLOC_OBJ_PU)) {
        const int number = static_cast<int>(thread->os_index);
        if (!CPU_ISSET_S(number, sizeof allowed, allowed.data())) continue;
        const int core = part_holding(cores, number, number);
        const int socket = part_holding(sockets, number, 0);
        cpus.push_back({number,
                        {static_cast<int>(thread->logical_index), core, part_holding(l1_caches, number, core),
                         part_holding(l2_caches, number, core), part_holding(l3_caches, number, socket),
                         part_holding(numa_nodes, number, 0), socket, 0}});
    }
    if (cpus.empty()) throw std::runtime_error("hwloc finds none of the CPUs that this process may run on");
    return cpus;
}

}  // namespace minimpi::launcher
