/* confined STEP...
 * Checked exchanges between two ranks, under the conditions of a CI container. `main` lists the steps. */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int rank;

static void require(int holds) {
    if (!holds) MPI_Abort(MPI_COMM_WORLD, 9);
}

static void deny(unsigned call) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
    };
    const struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
    require(syscall(call, 0, 0, 0, 0, 0, 0) < 0 && errno == EPERM);
}

static void exchange_large_messages(void) {
    enum { COUNT = 1 << 20 };
    static int out[COUNT], in[COUNT];
    for (int i = 0; i < COUNT; i++) out[i] = i + rank;
    MPI_Request request;
    MPI_Isendrecv(out, COUNT, MPI_INT, 1 - rank, 0, in, COUNT, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < COUNT; i++) require(in[i] == i + 1 - rank);
}

/* A sender that only waits helps to copy. */
static void send_large_messages(void) {
    enum { COUNT = 1 << 20 };
    static int data[COUNT];
    for (int round = 0; round < 8; round++) {
        MPI_Request request;
        if (round % 2 == rank) {
            for (int i = 0; i < COUNT; i++) data[i] = i + round;
            MPI_Isend(data, COUNT, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &request);
        } else {
            MPI_Irecv(data, COUNT, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &request);
        }
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int i = 0; i < COUNT; i++) require(data[i] == i + round);
    }
}

static void exchange_small_messages(int count) {
    for (int sent = 0; sent < count; sent++) {
        int value = sent;
        MPI_Sendrecv_replace(&value, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        require(value == 2 * sent);
    }
}

/* Each rank in turn sleeps after a busy spell. If nobody wakes it, that takes 0.3 s or more. */
static void sleep_and_wake(void) {
    enum { ROUNDS = 8 };
    int late = 0;
    for (int round = 0; round < ROUNDS; round++) {
        if (round % 2 == rank) usleep(10000);
        double entry = MPI_Wtime();
        if (round % 4 < 2) {
            MPI_Bcast(&entry, 1, MPI_DOUBLE, round % 2, MPI_COMM_WORLD);
        } else {
            MPI_Sendrecv_replace(&entry, 1, MPI_DOUBLE, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
        late += round % 2 != rank && MPI_Wtime() - entry > 0.2;
        exchange_small_messages(600);
    }
    require(late < 2);
}

static atomic_int thread_is_done;

static void* use_info(void* word) {
    MPI_Info info;
    char found[16];
    int length = sizeof found, flag = 0;
    MPI_Info_create(&info);
    MPI_Info_set(info, "key", word);
    MPI_Info_get_string(info, "key", &length, found, &flag);
    require(flag && strcmp(found, word) == 0);
    MPI_Info_free(&info);
    return NULL;
}

static void* use_info_often(void* word) {
    for (int round = 0; round < 5000; round++) use_info(word);
    thread_is_done = 1;
    return NULL;
}

static void call_from_two_threads(void) {
    pthread_t thread;
    require(pthread_create(&thread, NULL, use_info_often, "other") == 0);
    while (!thread_is_done) use_info("main");
    pthread_join(thread, NULL);
}

static int try_window(MPI_Aint size) {
    char* base;
    MPI_Win win;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    const int outcome = MPI_Win_allocate(size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, (void*)&base, &win);
    if (outcome != MPI_SUCCESS) return outcome;
    base[size - 1] = 1;
    return MPI_Win_free(&win);
}

static void make_many_windows(void) {
    for (int round = 0; round < 400; round++) require(try_window(8 << 20) == MPI_SUCCESS);
}

/* Under a limit of 64 MiB. */
static void exceed_memory_limit(void) {
    require(try_window(40 << 20) == MPI_ERR_NO_MEM);
    require(try_window(20 << 20) == MPI_SUCCESS);
}

/* At a time slice each, these turns would take minutes. Under a sanitizer they would anyway. */
#ifdef MINIMPI_SANITIZED
enum { TURNS = 900 };
#else
enum { TURNS = 90000 };
#endif

static void take_turns(void) {
    for (int turn = 0; turn < TURNS; turn++) {
        int value = turn, done = 0;
        MPI_Request request;
        if (turn % 2 == rank) {
            MPI_Send(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
            continue;
        }
        while (turn % 3 == 0 && !done) MPI_Iprobe(1 - rank, 0, MPI_COMM_WORLD, &done, MPI_STATUS_IGNORE);
        value = -1;
        MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &request);
        while (turn % 3 == 1 && !done) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        require(value == turn);
    }
}

int main(int argc, char** argv) {
    for (char** step = argv + 1; step < argv + argc; step++) {
        if (strcmp(*step, "init") == 0) MPI_Init(NULL, NULL), MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        if (strcmp(*step, "no-readv") == 0) deny(SYS_process_vm_readv);
        if (strcmp(*step, "no-writev") == 0) deny(SYS_process_vm_writev);
        if (strcmp(*step, "no-membarrier") == 0) deny(SYS_membarrier);
        if (strcmp(*step, "large") == 0) exchange_large_messages(), send_large_messages();
        if (strcmp(*step, "small") == 0) exchange_small_messages(2000);
        if (strcmp(*step, "sleep") == 0) sleep_and_wake();
        if (strcmp(*step, "threads") == 0) call_from_two_threads();
        if (strcmp(*step, "windows") == 0) make_many_windows();
        if (strcmp(*step, "limit") == 0) exceed_memory_limit();
        if (strcmp(*step, "turns") == 0) take_turns();
    }
    MPI_Finalize();
    puts("done");
    return 0;
}
