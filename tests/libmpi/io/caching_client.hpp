// Makes each rank pass for a client of a network file system, with the real file as the server.
//
// It behaves as Linux's NFS client does at its worst: it writes back whole pages, and keeps pages, sizes and missing
// names until it is told to forget them, even from one open to the next.
#pragma once

#include <cstdint>
#include <string>

namespace magic {
inline constexpr std::uint32_t nfs = 0x6969;
inline constexpr std::uint32_t smb = 0xFE534D42;
inline constexpr std::uint32_t plan9 = 0x01021997;
inline constexpr std::uint32_t fuse = 0x65735546;
inline constexpr std::uint32_t afs = 0x5346414F;
inline constexpr std::uint32_t beegfs = 0x19830326;
inline constexpr std::uint32_t lustre = 0x0BD00BD0;
inline constexpr std::uint32_t ext4 = 0xEF53;
inline constexpr std::uint32_t unheard_of = 0x12345678;
}  // namespace magic

/// While it lives, it serves this thread's calls on the files in one folder.
class CachingClient {
public:
    enum class Direct { any_bytes, whole_blocks, refused };

    struct Traits {
        std::uint32_t magic = magic::nfs;
        /// What O_DIRECT takes.
        Direct direct = Direct::any_bytes;
        /// As with nolock.
        bool local_locks = false;
        /// As with FUSE's writeback cache.
        bool never_asks_for_size = false;
        /// Every call on a lock fails.
        bool no_locks = false;
    };

    struct Counts {
        int creations = 0;
        int direct_opens = 0;
        int locks = 0;
        int revalidations = 0;
    };

    /// `number` differs from one client to the next.
    CachingClient(const std::string& folder, int number, const Traits& traits);
    CachingClient(const CachingClient&) = delete;
    ~CachingClient();

    static Counts counts();
};
