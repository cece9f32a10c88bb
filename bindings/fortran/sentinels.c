/* The common blocks of MPI_BOTTOM and the other sentinels, with the sizes of generate/fortran_constants.py.
 *
 * They are strong and have values, so that a linker binds the blocks of every program and library to these, however
 * those are loaded later. Compilers align common blocks for their widest vectors. */
#define SENTINEL __attribute__((visibility("default"), aligned(64)))

SENTINEL int minimpi_bottom_ = 1;
SENTINEL int minimpi_in_place_ = 1;
SENTINEL int minimpi_buffer_automatic_ = 1;
SENTINEL int minimpi_errcodes_ignore_ = 1;
SENTINEL int minimpi_unweighted_ = 1;
SENTINEL int minimpi_weights_empty_ = 1;
SENTINEL char minimpi_argv_null_ = ' ';
SENTINEL char minimpi_argvs_null_ = ' ';
SENTINEL int minimpi_status_ignore_[8] = {1};
SENTINEL int minimpi_statuses_ignore_[8] = {1};
SENTINEL int minimpi_f08_status_ignore_[8] = {1};
SENTINEL int minimpi_f08_statuses_ignore_[8] = {1};
