// A libfabric.so.1 that passes for RDMA hardware. It carries data by the real library's tcp;ofi_rxm, but makes the
// demands that no software provider makes, and aborts if one is not met. It serves one endpoint.
//
// STRICT_FABRIC lists its traits:
//
//     local        FI_MR_LOCAL
//     basic        FI_MR_VIRT_ADDR, FI_MR_ALLOCATED and FI_MR_PROV_KEY
//     endpoint     FI_MR_ENDPOINT, and keys of two bytes
//     context      FI_CONTEXT2
//     prefix       FI_MSG_PREFIX
//     small        messages of 4 KiB, and short queues
//     no-wait      no wait objects
//     unordered    completions in reverse
//     busy         -FI_EAGAIN for every third operation
//     no-memory    every third registration fails
//     bad-reads    reads end in an error
//     one-shot     as cxi: reading the queue disarms its wait object, until fi_trywait
//     psm2         has that name, and its wait object, which nothing but reading the queue signals; wants a job key
//     opx          has that name, and wants a job key
//     efa          has that name, echoes FI_MR_LOCAL, and wants it left out again
//     verbs        is verbs;ofi_rxm on the device dev0, whose endpoint must not be closed
//     rxd          is verbs;ofi_rxd on that device
//     direct       lists first an efa-direct, whose messages are shorter than it says
#include <dlfcn.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_rma.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

#define REAL(function) reinterpret_cast<decltype(&::function)>(dlsym(dlopen(REAL_LIBFABRIC, RTLD_NOW), #function))

bool has(const char* trait) { return std::strstr(std::getenv("STRICT_FABRIC"), trait) != nullptr; }

void demand(bool met, const char* what) {
    if (met) return;
    std::fprintf(stderr, "strict libfabric: %s\n", what);
    std::abort();
}

/// The real calls of an object, and a copy that takes their place.
template <class Calls>
struct Hook {
    Calls& replace(Calls*& calls) {
        real = ours = *calls;
        calls = &ours;
        return ours;
    }

    Calls real;
    Calls ours;
};

Hook<fi_ops_fabric> fabric_calls;
Hook<fi_ops_domain> domain_calls;
Hook<fi_ops_mr> memory_calls;
Hook<fi_ops_cq> queue_calls;
Hook<fi_ops_msg> message_calls;
Hook<fi_ops_rma> rma_calls;
Hook<fi_ops> endpoint_calls;

fi_info* real_info;
constexpr std::size_t small_message = 4096;
constexpr int short_queue = 4;
std::size_t longest_send = SIZE_MAX;
constexpr int scribble = 0xA5;
thread_local int reads_since_armed;
int transmits_under_way, receives_under_way, operations, registrations, regions, reads, reversals;

struct Memory {
    fid_mr face;
    fid* domain;
    const char* start;
    std::size_t size;
    std::uint64_t access;
    std::uint64_t key;
    bool bound;
    /// Null until it is enabled.
    fid_mr* real;
};

Memory& memory_of(void* face) { return *static_cast<Memory*>(face); }

int enable(Memory& memory) {
    memory.face.key = memory.key;
    memory.face.mem_desc = &memory;
    return memory_calls.real.reg(memory.domain, memory.start, memory.size, memory.access, 0, memory.key, 0,
                                 &memory.real, nullptr);
}

int close_memory(fid* face) {
    if (memory_of(face).real) fi_close(&memory_of(face).real->fid);
    delete &memory_of(face);
    --regions;
    return 0;
}

int bind_memory(fid* face, fid* endpoint, std::uint64_t) {
    demand(has("endpoint") && endpoint->fclass == FI_CLASS_EP, "memory is bound needlessly");
    memory_of(face).bound = true;
    return 0;
}

int control_memory(fid* face, int command, void*) {
    demand(command == FI_ENABLE && memory_of(face).bound, "memory is enabled before it is bound");
    return enable(memory_of(face));
}

fi_ops memory_object_calls{sizeof(fi_ops), close_memory, bind_memory, control_memory};

int register_memory(fid* domain, const void* start, std::size_t size, std::uint64_t access, std::uint64_t,
                    std::uint64_t key, std::uint64_t, fid_mr** made, void*) {
    if (++registrations % 3 == 0 && has("no-memory")) return -FI_ENOMEM;
    demand(key < 1 << 16 || !has("endpoint"), "a key is too long");
    // The real provider counts from 0, so the key tells a reader what to subtract.
    if (has("basic")) key = reinterpret_cast<std::uintptr_t>(start) << 16 | (registrations & 0xFFFF);
    auto* memory = new Memory{{{FI_CLASS_MR, nullptr, &memory_object_calls}, nullptr, FI_KEY_NOTAVAIL},
                              domain,
                              static_cast<const char*>(start),
                              size,
                              access,
                              key};
    *made = &memory->face;
    ++regions;
    return has("endpoint") ? 0 : enable(*memory);
}

/// Checks an operation, and starts it with `real`.
ssize_t start(const void* buffer, std::size_t size, void* descriptor, std::uint64_t access, void* context, auto real) {
    if (has("local")) {
        demand(descriptor != nullptr, "a buffer is not registered");
        const Memory& memory = memory_of(descriptor);
        demand(buffer >= memory.start && static_cast<const char*>(buffer) + size <= memory.start + memory.size &&
                   (memory.access & access) != 0,
               "a registration does not cover its use");
    }
    int& under_way = access == FI_RECV ? receives_under_way : transmits_under_way;
    demand(!has("small") || (size <= small_message && under_way < short_queue), "a size limit is exceeded");
    if (++operations % 3 == 0 && has("busy")) return -FI_EAGAIN;
    if (has("context")) std::memset(context, scribble, sizeof(fi_context2));
    const ssize_t result = real();
    under_way += result == 0;
    reads_since_armed = 0;
    return result;
}

ssize_t start_send(fid_ep* endpoint, const void* data, std::size_t size, void* descriptor, fi_addr_t to,
                   void* context) {
    demand(size <= longest_send, "a message is too long");
    return start(data, size, descriptor, FI_SEND, context,
                 [&] { return message_calls.real.send(endpoint, data, size, nullptr, to, context); });
}

ssize_t start_receive(fid_ep* endpoint, void* room, std::size_t size, void* descriptor, fi_addr_t from, void* context) {
    return start(room, size, descriptor, FI_RECV, context,
                 [&] { return message_calls.real.recv(endpoint, room, size, nullptr, from, context); });
}

ssize_t start_read(fid_ep* endpoint, void* room, std::size_t size, void* descriptor, fi_addr_t from,
                   std::uint64_t address, std::uint64_t key, void* context) {
    ++reads;
    if (has("basic")) address -= key >> 16;
    if (has("bad-reads")) key = ~key;
    return start(room, size, descriptor, FI_READ, context,
                 [&] { return rma_calls.real.read(endpoint, room, size, nullptr, from, address, key, context); });
}

ssize_t read_queue(fid_cq* queue, void* room, std::size_t most) {
    // Lets completions pile up.
    if (has("unordered")) usleep(200);
    const ssize_t count = queue_calls.real.read(queue, room, most);
    // The rank's own thread may spin. Any other sleeps after a read that finds nothing.
    reads_since_armed = count == -FI_EAGAIN ? reads_since_armed + 1 : 0;
    demand(!has("one-shot") || gettid() == getpid() || reads_since_armed < 4, "the wait object is left disarmed");
    auto* const entries = static_cast<fi_cq_msg_entry*>(room);
    int receives = 0;
    for (ssize_t i = 0; i < count; ++i) {
        const auto* context = static_cast<const unsigned char*>(entries[i].op_context);
        demand(!has("context") || std::count(context, context + sizeof(fi_context2), scribble) == sizeof(fi_context2),
               "a context has been written to");
        const bool is_receive = (entries[i].flags & FI_RECV) != 0;
        --(is_receive ? receives_under_way : transmits_under_way);
        receives += is_receive;
    }
    if (count > 1 && has("unordered")) {
        std::reverse(entries, entries + count);
        reversals += receives > 1;
    }
    return count;
}

int try_wait(fid_fabric* fabric, fid** objects, int count) {
    demand(!has("psm2"), "a sleeper counts on a wait object that will not wake it");
    reads_since_armed = 0;
    return fabric_calls.real.trywait(fabric, objects, count);
}

const char* explain_error(fid_cq*, int, const void*, char*, std::size_t) { return "remote access error"; }

int open_queue(fid_domain* domain, fi_cq_attr* wanted, fid_cq** made, void* context) {
    if (has("no-wait") && wanted->wait_obj != FI_WAIT_NONE) return -FI_ENOSYS;
    const int error = domain_calls.real.cq_open(domain, wanted, made, context);
    if (error != 0) return error;
    queue_calls.replace((*made)->ops).read = read_queue;
    queue_calls.ours.strerror = explain_error;
    return 0;
}

int close_endpoint(fid* endpoint) {
    demand(!has("verbs"), "a message that arrives now is handed to a freed connection");
    return endpoint_calls.real.close(endpoint);
}

int open_endpoint(fid_domain* domain, fi_info*, fid_ep** made, void* context) {
    if (const int error = domain_calls.real.endpoint(domain, real_info, made, context)) return error;
    message_calls.replace((*made)->msg).send = start_send;
    message_calls.ours.recv = start_receive;
    endpoint_calls.replace((*made)->fid.ops).close = close_endpoint;
    rma_calls.replace((*made)->rma).read = start_read;
    return 0;
}

/// Prints the key, which has the form of `pattern`.
void demand_job_key(const char* variable, std::string_view pattern) {
    const char* const key = std::getenv(variable);
    const auto fits = [](char wanted, char given) { return wanted == 'x' ? std::isxdigit(given) != 0 : given == '-'; };
    demand(key && std::ranges::equal(pattern, std::string_view(key), fits), "there is no job key");
    std::printf("key %s\n", key);
}

int open_domain(fid_fabric* fabric, fi_info* info, fid_domain** made, void* context) {
    demand(!has("efa") || !(info->domain_attr->mr_mode & FI_MR_LOCAL), "the cache of registrations is turned off");
    if (has("opx")) demand_job_key("FI_OPX_UUID", "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx");
    if (has("psm2")) demand_job_key("FI_PSM2_UUID", "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx");
    if (const int error = fabric_calls.real.domain(fabric, real_info, made, context)) return error;
    domain_calls.replace((*made)->ops).cq_open = open_queue;
    domain_calls.ours.endpoint = open_endpoint;
    memory_calls.replace((*made)->mr).reg = register_memory;
    return 0;
}

const char* provider_name() {
    if (has("verbs")) return "verbs;ofi_rxm";
    if (has("rxd")) return "verbs;ofi_rxd";
    for (const char* name : {"psm2", "opx", "efa"}) {
        if (has(name)) return name;
    }
    return "cxi";
}

[[gnu::destructor]] void report() {
    std::printf("strict libfabric: %d reads, %d reversals, %d regions left\n", reads, reversals, regions);
}

}  // namespace

int fi_getinfo(std::uint32_t version, const char* node, const char* service, std::uint64_t flags, const fi_info* hints,
               fi_info** found) {
    const std::uint64_t mode = (has("context") ? FI_CONTEXT2 : 0) | (has("prefix") ? FI_MSG_PREFIX : 0);
    const int mr_mode = (has("local") ? FI_MR_LOCAL : 0) | (has("endpoint") ? FI_MR_ENDPOINT : 0) |
                        (has("basic") ? FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY : 0);
    if ((mode & ~hints->mode) != 0 || (mr_mode & ~hints->domain_attr->mr_mode) != 0) return -FI_ENODATA;
    fi_info* request = fi_dupinfo(hints);
    request->fabric_attr->prov_name = strdup("tcp;ofi_rxm");
    const int error = REAL(fi_getinfo)(version, node, service, flags, request, &real_info);
    fi_freeinfo(request);
    if (error != 0) return error;

    fi_info* info = *found = fi_dupinfo(real_info);
    std::free(info->fabric_attr->prov_name);
    info->fabric_attr->prov_name = strdup(provider_name());
    if (has("verbs") || has("rxd")) {
        std::free(info->domain_attr->name);
        info->domain_attr->name = strdup("dev0");
    }
    info->mode = mode;
    info->domain_attr->mr_mode = mr_mode | (has("efa") ? hints->domain_attr->mr_mode & FI_MR_LOCAL : 0);
    if (has("endpoint")) info->domain_attr->mr_key_size = 2;
    if (has("small")) {
        info->ep_attr->max_msg_size = small_message;
        info->tx_attr->size = info->rx_attr->size = short_queue;
    }
    if (has("direct")) {
        *found = fi_dupinfo(info);
        (*found)->next = info;
        std::free((*found)->fabric_attr->name);
        (*found)->fabric_attr->name = strdup("efa-direct");
    }
    return 0;
}

int fi_fabric(fi_fabric_attr* wanted, fid_fabric** made, void* context) {
    if (std::strcmp(wanted->name, "efa-direct") == 0) longest_send = 8192;
    if (const int error = REAL(fi_fabric)(real_info->fabric_attr, made, context)) return error;
    fabric_calls.replace((*made)->ops).domain = open_domain;
    fabric_calls.ours.trywait = try_wait;
    return 0;
}

fi_info* fi_dupinfo(const fi_info* info) { return REAL(fi_dupinfo)(info); }
void fi_freeinfo(fi_info* info) { REAL(fi_freeinfo)(info); }
const char* fi_strerror(int error) { return REAL(fi_strerror)(error); }
