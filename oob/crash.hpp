#pragma once

namespace minimpi::oob {

// Keeps what a rank prints from dying in its stdio buffers.

/// If standard output is a pipe, makes it line-buffered, as it would be on a terminal.
void buffer_output_by_line();

/// Flushes what can be flushed within a second. It may leave a thread behind, so the process must exit soon.
void flush_before_abort();

/// From now on, a signal such as SIGSEGV makes this process send a Crash to `socket` before it dies of that signal.
/// Signals that the program or a sanitizer handles are left alone.
void report_crashes_to(int socket);

}  // namespace minimpi::oob
