/* Makes Flang's standard output go out by line, so that a rank that is killed has lost nothing.
 *
 * Flang's runtime does so only for a terminal, has no setting for it, and asks once, at the first I/O statement. So
 * mpifort has the linker send calls of isatty here, and that statement is made before the program starts. Later calls
 * get the true answer. The runtime is linked statically, and so is this. */
#include <stdbool.h>
#include <unistd.h>

int real_isatty(int descriptor) __asm__("__real_isatty");
int wrap_isatty(int descriptor) __asm__("__wrap_isatty") __attribute__((visibility("hidden")));
void* begin_flush(int unit, const char* file, int line) __asm__("_FortranAioBeginFlush");
int end_statement(void* statement) __asm__("_FortranAioEndIoStatement");

static bool runtime_is_asking = false;

int wrap_isatty(int descriptor) {
    return (runtime_is_asking && descriptor == STDOUT_FILENO) || real_isatty(descriptor);
}

__attribute__((constructor)) static void buffer_output_by_line(void) {
    enum { OUTPUT_UNIT = 6 };
    runtime_is_asking = true;
    end_statement(begin_flush(OUTPUT_UNIT, __FILE__, __LINE__));
    runtime_is_asking = false;
}
