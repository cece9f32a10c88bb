project('halo', 'fortran')

executable('halo', 'halo.f90', dependencies: dependency('mpi', language: 'fortran'))
