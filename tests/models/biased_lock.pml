/* The lock of libmpi/core/lock.hpp, with the names that it has there. The owner starts with the bias. Each of two threads
 * has a call that waits, by spinning or asleep, for what a call of the other does. No two calls may hold the lock, no
 * update may be lost, and nobody may wait for ever. Signal handlers, which borrow the lock, are left out.
 *
 * Each WITHOUT_ macro takes out one safeguard. */

#define BIASED 0
#define OWNER_INSIDE 1
#define CALLS_MADE 2
#define CELLS 3
#include "store_buffers.pml"

#define OWNER 0
#define OTHER 1

bool mutex;
bool hold_is_mutex[2];
byte contenders;
byte holders;
bool sleeps[2];
bool woken[2];
/* How many calls each thread has finished. */
byte finished[2];

inline revoke_bias(t) {
    store(t, BIASED, false);
    fence(t);
#ifndef WITHOUT_MEMBARRIER
    interrupt(OWNER);
#endif
    !load(t, OWNER_INSIDE)
}

inline acquire_mutex(t) {
    contenders++;
    atomic { fence(t) && !mutex -> mutex = true };
    if
    :: load(t, BIASED) -> revoke_bias(t)
    :: else
    fi;
    contenders--;
    hold_is_mutex[t] = true
}

inline acquire(t) {
    if
    :: t == OWNER ->
        store(t, OWNER_INSIDE, true);
        if
        :: load(t, BIASED)
        :: else -> store(t, OWNER_INSIDE, false); acquire_mutex(t)
        fi
    :: else -> acquire_mutex(t)
    fi;
    d_step { holders++; assert(holders == 1) }
}

#ifdef WITHOUT_REGARD_FOR_SLEEPERS
#define may_bias true
#else
#define may_bias (!sleeps[OWNER] && !sleeps[OTHER])
#endif

inline release(t) {
    holders--;
    if
    :: hold_is_mutex[t] ->
        if
        :: t == OWNER && may_bias -> store(t, BIASED, true)
        :: skip
        fi;
        hold_is_mutex[t] = false;
        atomic { fence(t) -> mutex = false }
    :: else -> store(t, OWNER_INSIDE, false)
    fi
}

/* A call that ends once the other thread has finished that many. */
inline call(t, awaited) {
    acquire(t);
    if
    :: release(t); acquire(t) /* It yields. */
    :: skip
    fi;
    do
    :: finished[1 - t] >= awaited -> break
    :: else ->
        if
        :: true -> contenders > 0; release(t); acquire(t)
        :: true -> sleeps[t] = true; release(t); woken[t]; acquire(t); sleeps[t] = false; woken[t] = false
        fi
    od;
    assert(load(t, CALLS_MADE) == finished[OWNER] + finished[OTHER]);
    store(t, CALLS_MADE, finished[OWNER] + finished[OTHER] + 1);
    finished[t]++;
    woken[1 - t] = woken[1 - t] || (hold_is_mutex[t] && sleeps[1 - t]);
    release(t)
}

proctype owner() {
    call(OWNER, 0);
    call(OWNER, 1);
    call(OWNER, 0)
}

proctype other() {
    call(OTHER, 0);
    call(OTHER, 3)
}

init {
    atomic {
        memory[BIASED] = true;
        run owner();
        run other()
    }
}
