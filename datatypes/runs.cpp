#include "datatypes/runs.hpp"

#include <cstdint>
#include <cstring>
#include <utility>

#include "support/bytes.hpp"
#include "support/copy.hpp"
#include "support/cpu.hpp"

namespace minimpi::datatypes {
namespace {

/// Holds each run back until it knows that the next does not continue it.
class RunJoiner {
public:
    explicit RunJoiner(FunctionRef<void(Run)> visit) : visit_(visit) {}

    void run(Count offset, std::size_t size) {
        if (offset != pending_.offset + static_cast<Count>(pending_.size)) {
            flush();
            pending_ = {offset, 0};
        }
        pending_.size += size;
    }

    void runs(Count offset, Count stride, std::size_t count, std::size_t size) {
        for (std::size_t i = 0; i < count; ++i) run(offset + static_cast<Count>(i) * stride, size);
    }

    static bool records(const Layout&, Count, Count, std::size_t) { return false; }

    void flush() {
        if (pending_.size != 0) visit_(pending_);
    }

private:
    FunctionRef<void(Run)> visit_;
    Run pending_{0, 0};
};

}  // namespace

void for_each_run(const Layout& layout, std::size_t position, std::size_t size, FunctionRef<void(Run)> visit) {
    RunJoiner joiner(visit);
    Walk(joiner).visit(layout, position, position + size);
    joiner.flush();
}

namespace {

/// The processor's own prefetcher stops at each page.
constexpr std::size_t runs_ahead = 128;

/// With the size known, each run is a move or two.
template <std::size_t size>
void copy_runs_of(Strided to, Strided from, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) std::memcpy(to[i], from[i], size);
}

/// Loading four words before storing any is a third faster than taking turns.
template <class Word>
void copy_in_fours(Strided to, Strided from, std::size_t count) {
    for (; count >= 4; count -= 4, to.first = to[4], from.first = from[4]) {
        if (sizeof(Word) >= 4 && count > runs_ahead) {
            __builtin_prefetch(from[runs_ahead]);
            prefetch_for_writing(to[runs_ahead]);
        }
        const Word words[]{load<Word>(from[0]), load<Word>(from[1]), load<Word>(from[2]), load<Word>(from[3])};
        store(to[0], words[0]);
        store(to[1], words[1]);
        store(to[2], words[2]);
        store(to[3], words[3]);
    }
    copy_runs_of<sizeof(Word)>(to, from, count);
}

#if defined(__x86_64__)
/// Packs a vector's worth of runs for each store. The target is often a cache line that another core holds, and
/// the fewer stores wait for such lines, the more of the lines can be on their way at once.
template <class Word, std::size_t... lanes>
[[gnu::target("avx2")]] void gather_with_avx2(Strided to, Strided from, std::size_t count,
                                              std::index_sequence<lanes...>) {
    using Vector [[gnu::vector_size(32)]] = Word;
    std::size_t done = 0;
    for (; done + sizeof...(lanes) <= count; done += sizeof...(lanes)) {
        if (done + runs_ahead < count) __builtin_prefetch(from[done + runs_ahead]);
        const Strided group{from[done], from.stride};
        const Vector words{load<Word>(group[lanes])...};
        std::memcpy(to[done], &words, sizeof words);
    }
    copy_runs_of<sizeof(Word)>({to[done], to.stride}, {from[done], from.stride}, count - done);
}
#endif

template <class Word>
void copy_words(Strided to, Strided from, std::size_t count) {
#if defined(__x86_64__)
    if (to.stride == sizeof(Word) && has_avx2()) {
        return gather_with_avx2<Word>(to, from, count, std::make_index_sequence<32 / sizeof(Word)>());
    }
#endif
    copy_in_fours<Word>(to, from, count);
}

}  // namespace

void copy_strided(Strided to, Strided from, std::size_t count, std::size_t size) {
    switch (size) {
        case 1: return copy_in_fours<std::uint8_t>(to, from, count);
        case 2: return copy_in_fours<std::uint16_t>(to, from, count);
        case 4: return copy_words<std::uint32_t>(to, from, count);
        case 8: return copy_words<std::uint64_t>(to, from, count);
        case 12: return copy_runs_of<12>(to, from, count);
        case 16: return copy_runs_of<16>(to, from, count);
        case 24: return copy_runs_of<24>(to, from, count);
        case 32: return copy_runs_of<32>(to, from, count);
        case 64: return copy_runs_of<64>(to, from, count);
        default:
            for (std::size_t i = 0; i < count; ++i) copy_bytes(to[i], from[i], size);
    }
}

}  // namespace minimpi::datatypes
