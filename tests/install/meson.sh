#!/bin/bash
# Meson finds the installation through the wrappers or through pkg-config, whatever other MPI the machine has.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

need meson
# Stands for another MPI further down PATH. Meson takes the highest version among the names that it knows.
mkdir other
for name in mpicc mpicxx mpic++ mpiCC; do
    printf '#!/bin/sh\necho 99.0.0\n' >"other/$name"
    chmod +x "other/$name"
done
PATH="$prefix/bin:$PWD/other:$PATH"

PKG_CONFIG_LIBDIR=$PWD PKG_CONFIG_PATH="" meson setup wrappers
PKG_CONFIG_PATH="$prefix/lib/pkgconfig" meson setup packages
for folder in wrappers packages; do
    meson compile -C $folder
    expect_sum $folder/sum_c
    expect_sum $folder/sum_cxx
done
