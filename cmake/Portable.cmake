# The toolchain file of scripts/portable, which puts conda-forge's compilers and glibc 2.28 in MINIMPI_TOOLCHAIN.

list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES MINIMPI_TOOLCHAIN)
set(triplet ${CMAKE_HOST_SYSTEM_PROCESSOR}-conda-linux-gnu)
set(CMAKE_C_COMPILER ${MINIMPI_TOOLCHAIN}/bin/${triplet}-gcc)
set(CMAKE_CXX_COMPILER ${MINIMPI_TOOLCHAIN}/bin/${triplet}-g++)

# Libraries come only from the copy of Debian's packages, where no header of the machine's glibc lies beside them.
set(CMAKE_LIBRARY_ARCHITECTURE ${CMAKE_HOST_SYSTEM_PROCESSOR}-linux-gnu)
set(CMAKE_FIND_ROOT_PATH ${MINIMPI_TOOLCHAIN}/debian)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind INCLUDE LIBRARY PACKAGE)
    set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${CMAKE_FIND_ROOT_PATH}/usr/include
                                           ${CMAKE_FIND_ROOT_PATH}/usr/include/${CMAKE_LIBRARY_ARCHITECTURE})

# A function that this glibc lacks has to stop the build, and not the user's job.
set(CMAKE_SHARED_LINKER_FLAGS_INIT -Wl,--no-undefined)
