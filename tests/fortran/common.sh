# shellcheck shell=bash
# Sourced by each test, whose arguments are the build tree and the Fortran compiler. Enters an empty folder.
set -euo pipefail

build=$1
export MINIMPI_FC=$2
sources=$(cd "$(dirname "$0")" && pwd)
work="$build/tests/fortran/$(basename "$0" .sh).$MINIMPI_FC"

# shellcheck source=../harness/expect.sh
source "$sources/../harness/expect.sh"
need "$MINIMPI_FC"

unset LD_LIBRARY_PATH
export PATH="$build/bin:$PATH"
export XDG_CACHE_HOME="$build/tests/fortran/cache"

rm -rf "$work"
mkdir -p "$work"
cd "$work"
