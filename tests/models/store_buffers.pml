/* Memory as an x86 processor shows it to two threads, numbered 0 and 1. A store waits in its thread's buffer, where
 * only that thread sees it, and the buffer drains in order after any time at all. So a load can overtake a store.
 *
 * The including model defines CELLS, the number of bytes. */

#define DEPTH 4

typedef Buffer {
    byte cell[DEPTH];
    byte value[DEPTH];
    byte used
};

byte memory[CELLS];
Buffer buffer[2];
hidden byte at;

inline drain_one(t) {
    memory[buffer[t].cell[0]] = buffer[t].value[0];
    for (at : 1 .. DEPTH - 1) {
        buffer[t].cell[at - 1] = buffer[t].cell[at];
        buffer[t].value[at - 1] = buffer[t].value[at]
    }
    buffer[t].cell[DEPTH - 1] = 0;
    buffer[t].value[DEPTH - 1] = 0;
    buffer[t].used--
}

active proctype hardware() {
end:
    do
    :: d_step { buffer[0].used > 0 -> drain_one(0) }
    :: d_step { buffer[1].used > 0 -> drain_one(1) }
    od
}

inline store(t, where, what) {
    d_step {
        buffer[t].used < DEPTH ->
        buffer[t].cell[buffer[t].used] = where;
        buffer[t].value[buffer[t].used] = what;
        buffer[t].used++
    }
}

#define BUFFERED(t, where, i) (buffer[t].used > i && buffer[t].cell[i] == where)
#define load(t, where)                              \
    (BUFFERED(t, where, 3) -> buffer[t].value[3] :  \
    (BUFFERED(t, where, 2) -> buffer[t].value[2] :  \
    (BUFFERED(t, where, 1) -> buffer[t].value[1] :  \
    (BUFFERED(t, where, 0) -> buffer[t].value[0] : memory[where]))))

/* As a statement, this waits. An atomic read-modify-write is a step that starts with it and goes on in `memory`. */
#define fence(t) (buffer[t].used == 0)

/* What membarrier does to thread t: a fence, at whichever instruction it has reached. */
inline interrupt(t) {
    d_step {
        do
        :: buffer[t].used > 0 -> drain_one(t)
        :: else -> break
        od;
        skip
    }
}
