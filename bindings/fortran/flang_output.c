/* Makes Flang's standard output go out by line, so that a rank that is killed has lost nothing.
 *
 * Flang's runtime does so only for a terminal, has no setting for it, and asks once, at the first I/O statement. So
 * mpifort has the linker send calls of isatty here, and that statement is made just before main. Later calls get the
 * true answer. The runtime is linked statically, and so is this.
 *
 * A constructor would come before the runtime's own, and the program would then hang at its exit on a destroyed lock.
 * Wrapping main itself would miss one that is in an archive. */
#include <stdbool.h>
#include <unistd.h>

typedef int Main(int argc, char** argv, char** environment);
typedef int Start(Main* entry, int argc, char** argv, void* init, void* fini, void* loader_fini, void* stack_end);

Start real_start __asm__("__real___libc_start_main");
Start wrap_start __asm__("__wrap___libc_start_main") __attribute__((visibility("hidden")));
int real_isatty(int descriptor) __asm__("__real_isatty");
int wrap_isatty(int descriptor) __asm__("__wrap_isatty") __attribute__((visibility("hidden")));
void* begin_flush(int unit, const char* file, int line) __asm__("_FortranAioBeginFlush");
int end_statement(void* statement) __asm__("_FortranAioEndIoStatement");

static bool runtime_is_asking = false;
static Main* program_main;

int wrap_isatty(int descriptor) {
    return (runtime_is_asking && descriptor == STDOUT_FILENO) || real_isatty(descriptor);
}

static int main_with_output_by_line(int argc, char** argv, char** environment) {
    enum { OUTPUT_UNIT = 6 };
    runtime_is_asking = true;
    end_statement(begin_flush(OUTPUT_UNIT, __FILE__, __LINE__));
    runtime_is_asking = false;
    return program_main(argc, argv, environment);
}

int wrap_start(Main* entry, int argc, char** argv, void* init, void* fini, void* loader_fini, void* stack_end) {
    program_main = entry;
    return real_start(main_with_output_by_line, argc, argv, init, fini, loader_fini, stack_end);
}
