/* The protocol of transports/shm/waker.hpp, with the names that it has there. A writer makes two pieces of news, and a
 * reader waits for both, sleeping without a time limit whenever it likes. If a wake-up or a record can be lost, the
 * reader blocks for ever, which spin reports as an invalid end state.
 *
 * Each WITHOUT_ macro takes out one safeguard. */

#define NEWS 0
#define STATE 1
#define WATCHED 2
#define DOORBELL 3
#define ROOM_WANTED 4
#define CENSUS_POLLING 5
#define CENSUS_ASLEEP 6
#define CELLS 7
#include "store_buffers.pml"

#define W 0
#define R 1

#define AWAKE 0
#define POLLING 1
#define ASLEEP 2

/* What the news is: a record in a ring, room in a ring, or a post in the segment of a collective. */
mtype = { record, room, note };
mtype kind;

/* Either rank may be denied membarrier, or be registered at any time. */
bool registered[2];

/* Whether a datagram waits in the reader's socket. */
bool socket;

#ifdef WITHOUT_REGISTRATION
#define may_skip_fence true
#else
#define may_skip_fence registered[W]
#endif

inline writers_fence() {
#ifdef WITHOUT_WRITERS_FENCE
    skip
#else
    fence(W)
#endif
}

inline fence_for() {
    if
    :: load(W, STATE) == POLLING && may_skip_fence -> asleep = false
    :: else -> writers_fence(); asleep = load(W, STATE) == ASLEEP
    fi
}

inline signal() {
    atomic {
        fence(W) ->
        asleep = memory[STATE] == ASLEEP;
        memory[STATE] = (asleep -> AWAKE : memory[STATE])
    }
    socket = socket || asleep
}

inline ring_if_asleep() {
    if
    :: asleep -> signal()
    :: else
    fi
}

inline wake() { fence_for(); ring_if_asleep() }

inline commit() {
    fence_for();
    if
    :: !load(W, WATCHED) -> atomic { fence(W) -> memory[DOORBELL] = true }; wake()
    :: else -> ring_if_asleep()
    fi
}

inline announce_room() {
    fence_for();
    asleep = asleep && load(W, ROOM_WANTED);
    ring_if_asleep()
}

inline nudge() {
    if
    :: load(W, CENSUS_POLLING) == 1 && may_skip_fence
    :: else ->
        if
        :: load(W, CENSUS_ASLEEP) > 0 -> wake()
        :: else ->
            writers_fence();
            if
            :: load(W, CENSUS_ASLEEP) > 0 -> wake()
            :: else
            fi
        fi
    fi
}

proctype writer() {
    byte made;
    bool asleep;
    for (made : 1 .. 2) {
        if
        :: registered[W] = true
        :: skip
        fi;
        store(W, NEWS, made);
        if
        :: kind == record -> commit()
        :: kind == room -> announce_room()
        :: kind == note -> nudge()
        fi
    }
}

inline membarrier() {
    if
    :: promised && registered[W] -> interrupt(W)
    :: else
    fi
}

/* The census is changed by plain stores here, so that only the fences that the code spells out give any order. */
inline set_waker() {
    store(R, STATE, ASLEEP);
    store(R, CENSUS_ASLEEP, 1);
    store(R, CENSUS_POLLING, 0);
#ifndef WITHOUT_READERS_FENCE
    fence(R);
#endif
#ifndef WITHOUT_MEMBARRIER_BEFORE_SLEEP
    membarrier();
#endif
    promised = false
}

inline clear_waker() {
    store(R, STATE, AWAKE);
    store(R, CENSUS_ASLEEP, 0);
    socket = false
}

#define NONE 0
#define WATCHING 1
#define LEAVING 2
#define has_news (load(R, NEWS) > seen)
#define polls_news (kind != record || attention != NONE)

proctype reader() {
    byte seen;
    byte attention = NONE;
    bool promised;
    do
    :: seen == 2 -> break
    :: seen < 2 ->
        if
        :: polls_news && has_news -> seen++
        :: load(R, DOORBELL) ->
            atomic { fence(R) -> memory[DOORBELL] = false };
            attention = WATCHING;
            store(R, WATCHED, true)
        :: registered[R] && !promised ->
            promised = true;
            store(R, STATE, POLLING);
            store(R, CENSUS_POLLING, 1)
        :: attention == WATCHING ->
            attention = LEAVING;
            store(R, WATCHED, false)
        :: attention == LEAVING ->
            fence(R);
#ifndef WITHOUT_MEMBARRIER_BEFORE_DROP
            membarrier();
#endif
            attention = (has_news -> LEAVING : NONE)
        :: true ->
            if
            :: kind == room -> store(R, ROOM_WANTED, true)
            :: else
            fi;
            set_waker();
            if
            :: load(R, DOORBELL)
            :: else ->
                if
                :: polls_news && has_news
                :: else -> socket
                fi
            fi;
            clear_waker()
        fi
    od
}

init {
    atomic {
        if
        :: kind = record
        :: kind = room
        :: kind = note
        fi;
        if
        :: registered[R] = true
        :: skip
        fi;
        run writer();
        run reader()
    }
}
