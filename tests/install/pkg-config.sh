#!/bin/bash
# The plain compiler builds a program with the flags of each pkg-config name.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

need pkg-config
export PKG_CONFIG_PATH="$prefix/lib/pkgconfig"
for package in minimpi mpi mpi-c mpi-cxx ompi ompi-c ompi-cxx mpich; do
    # pkg-config escapes the spaces for a shell.
    eval "cc sum.c -o sum $(pkg-config --cflags --libs $package)"
    expect_sum ./sum
done
