#!/bin/bash
# A flag that changes the default kinds is served, or refused when the program is built.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

sed "/use mpi/d; s/implicit none/&\n    include 'mpif.h'/" "$sources/sum.f90" >included.f90
echo "-O1 -fdefault-real-8 -fdefault-double-8" >options
for source in "$sources/sum.f90" included.f90; do
    for flags in "" "-fdefault-real-8 -fdefault-double-8" @options; do
        # shellcheck disable=SC2086 # one word per flag
        mpifort $flags "$source" -o sum 2>log || fail "$source does not build with $flags: $(cat log)"
        expect_output " 1.75 2.75 3.00 5.00" ./sum
    done
done

expect_failure 2 "-fdefault-integer-8 is not supported" mpifort -fdefault-integer-8 -c included.f90
expect_failure 2 "-fdefault-integer-8 is not supported" env MINIMPI_FC="$MINIMPI_FC -fdefault-integer-8" mpifort -show
expect_failure 2 "-fno-underscoring is not supported" mpifort -fno-underscoring -c included.f90
expect_failure 2 "-fdefault-real-8 needs -fdefault-double-8" mpifort -fdefault-real-8 -c included.f90
# As under CMake, where the wrapper does not see the flags.
"$MINIMPI_FC" -fdefault-integer-8 "-I$build/include" -c included.f90 2>log && fail "mpif.h takes integers of 8 bytes"
grep -qi minimpi_needs_4_byte_integers log || fail "mpif.h does not say why it fails: $(cat log)"
"$MINIMPI_FC" -fdefault-real-8 "-I$build/include" -c included.f90 2>log && fail "mpif.h takes doubles of 16 bytes"
grep -qi minimpi_needs_8_byte_doubles log || fail "mpif.h does not say why it fails: $(cat log)"

if [[ $MINIMPI_FC == gfortran ]]; then
    mpifort -fdefault-real-8 -fno-default-real-8 "$sources/sum.f90" -o sum
    expect_output " 1.75 2.75 3.00 5.00" ./sum
    printf "      include 'mpif.h'\n      end\n" | tee strict.f >strict.f90
    expect_output "" mpifort -std=f95 -pedantic -Wall -Werror -fno-allow-argument-mismatch -c strict.f strict.f90
    expect_output "" mpifort -ffixed-line-length-132 -c strict.f
fi
