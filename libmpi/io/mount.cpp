#include "libmpi/io/mount.hpp"

#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>

#include "support/posix.hpp"
#include "support/text.hpp"

namespace minimpi::io {
namespace {

struct KnownType {
    /// As statfs(2) gives it.
    std::uint32_t magic;
    const char* name;
    Caching caching;
};

constexpr std::array known_types{
    KnownType{0x0000EF53, "ext4", Caching::local},
    KnownType{0x58465342, "XFS", Caching::local},
    KnownType{0x9123683E, "Btrfs", Caching::local},
    KnownType{0x2FC12FC1, "ZFS", Caching::local},
    KnownType{0xF2F52010, "F2FS", Caching::local},
    KnownType{0xCA451A4E, "bcachefs", Caching::local},
    KnownType{0x01021994, "tmpfs", Caching::local},
    KnownType{0x858458F6, "ramfs", Caching::local},
    KnownType{0x794C7630, "overlayfs", Caching::local},
    KnownType{0x73717368, "SquashFS", Caching::local},
    KnownType{0xE0F5E1E2, "EROFS", Caching::local},
    KnownType{0x00004D44, "FAT", Caching::local},
    KnownType{0x2011BAB0, "exFAT", Caching::local},
    KnownType{0x7366746E, "NTFS", Caching::local},
    KnownType{0x3153464A, "JFS", Caching::local},
    KnownType{0x0BD00BD0, "Lustre", Caching::coherent},
    KnownType{0x47504653, "GPFS", Caching::coherent},
    KnownType{0x00C36400, "CephFS", Caching::coherent},
    KnownType{0xAAD7AAEA, "PanFS", Caching::coherent},
    KnownType{0x18031977, "WekaFS", Caching::coherent},
    KnownType{0x01161970, "GFS2", Caching::coherent},
    KnownType{0x7461636F, "OCFS2", Caching::coherent},
    KnownType{0xBEEFDEAD, "StorNext", Caching::coherent},
    KnownType{0xA501FCF5, "VxFS", Caching::coherent},
    // It hands O_DIRECT on to its servers' disks, which take only whole blocks.
    KnownType{0x19830326, "BeeGFS", Caching::bytes},
    KnownType{0x00006969, "NFS", Caching::pages},
    KnownType{0xFF534D42, "SMB", Caching::pages},
    KnownType{0xFE534D42, "SMB", Caching::pages},
    KnownType{0x01021997, "9p", Caching::unknown},
    KnownType{0x5346414F, "AFS", Caching::files},
    KnownType{0x6B414653, "AFS", Caching::files},
    KnownType{0x73757245, "Coda", Caching::files},
};

/// FUSE daemons that store a file as one object. Some give their name as the type, and others as the source.
constexpr std::array<std::string_view, 8> object_stores{"fuse.s3fs",   "fuse.gcsfuse", "fuse.rclone", "fuse.geesefs",
                                                        "fuse.goofys", "blobfuse",     "blobfuse2",   "mountpoint-s3"};

/// A line of mountinfo has the device as its third word, and the type and the source after a lone "-".
Mount look_up_in_mount_table(dev_t device) {
    const std::string numbers = text("{}:{}", major(device), minor(device));
    for (const std::string& line : split(read_small_file("/proc/self/mountinfo"), "\n")) {
        const std::vector<std::string> words = split(line, " ");
        const auto dash = std::ranges::find(words, "-");
        if (words.end() - dash < 3 || words[2] != numbers) continue;
        if (dash[1] == "fuseblk" || dash[1] == "fuse.fuse-overlayfs") return {Caching::local, dash[1], device};
        const auto store = std::find_first_of(dash, dash + 3, object_stores.begin(), object_stores.end());
        return store != dash + 3 ? Mount{Caching::files, *store, device} : Mount{Caching::unknown, dash[1], device};
    }
    return {Caching::unknown, "an unknown file system", device};
}

}  // namespace

Mount Mount::of(int descriptor) {
    struct stat status {};
    if (::fstat(descriptor, &status) == 0 && !S_ISREG(status.st_mode)) return {Caching::local, "a device"};
    struct statfs file_system {};
    ::fstatfs(descriptor, &file_system);
    const auto* known =
        std::ranges::find(known_types, static_cast<std::uint32_t>(file_system.f_type), &KnownType::magic);
    if (known == known_types.end()) return look_up_in_mount_table(status.st_dev);
    return {known->caching, known->name, status.st_dev};
}

}  // namespace minimpi::io
