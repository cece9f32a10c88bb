#!/bin/bash
# The modules are built once, also by several wrappers at a time, and programs do not need them to run.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

# No installed modules fit this compiler, which has a version of its own and notes its calls.
cat >compiler <<END
#!/bin/sh
[ "\$1" != --version ] || echo another release
echo "\$*" >>"$PWD/calls"
exec $MINIMPI_FC "\$@"
END
chmod +x compiler
export MINIMPI_FC=./compiler XDG_CACHE_HOME="$PWD/my cache"

builders=()
for number in 1 2 3; do
    mpifort "$sources/sum.f90" -o "sum$number" &
    builders+=($!)
done
for builder in "${builders[@]}"; do wait "$builder"; done
expect_output 1 grep -c mpi_f08.f90 calls
modules=$(mpifort --showme:incdirs)
[[ $modules == *"$XDG_CACHE_HOME/minimpi/"* ]] || fail "the modules are not in the cache: $modules"

# Without a home, the modules go to a folder for temporary files, but not to one that others may write to.
mkdir -m 777 "minimpi-$(id -u)"
expect_failure 2 "set XDG_CACHE_HOME" env -u HOME -u XDG_CACHE_HOME TMPDIR="$PWD" mpifort -show
chmod 700 "minimpi-$(id -u)"
mv "$XDG_CACHE_HOME"/minimpi/* "minimpi-$(id -u)"
env -u HOME -u XDG_CACHE_HOME TMPDIR="$PWD" mpifort -c "$sources/sum.f90"
expect_output 1 grep -c mpi_f08.f90 calls

rm -r "minimpi-$(id -u)" "$XDG_CACHE_HOME"
for number in 1 2 3; do
    expect_output " 1.75 2.75 3.00 5.00" "./sum$number"
done

expect_failure 2 "cannot compile the module" env MINIMPI_FC=false mpifort -c "$sources/sum.f90"
expect_output "" find "$XDG_CACHE_HOME/minimpi" -mindepth 1 -type d
