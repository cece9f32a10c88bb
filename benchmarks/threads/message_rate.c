/* The rate at which workers trade small messages, whether they are threads or ranks.
 *
 *     mpirun -n RANKS message_rate THREADS
 *
 * Each thread has its own communicator. It trades with the same thread of the rank that is half the job away, or with
 * itself in a job of one rank. With 0 threads the main thread works, under MPI_THREAD_SINGLE. A second argument makes
 * every worker trade with itself. Prints millions of messages a second, for all workers together. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { WINDOW = 64, ROUNDS = 4000, SAMPLES = 5, MOST_THREADS = 256 };

static int partner;

static void* trade(void* communicator) {
    MPI_Comm comm = *(MPI_Comm*)communicator;
    int sent[WINDOW];
    int received[WINDOW];
    MPI_Request requests[2 * WINDOW];
    for (int round = 0; round < ROUNDS; ++round) {
        for (int i = 0; i < WINDOW; ++i) MPI_Irecv(&received[i], 1, MPI_INT, partner, i, comm, &requests[i]);
        for (int i = 0; i < WINDOW; ++i) {
            sent[i] = round + i;
            MPI_Isend(&sent[i], 1, MPI_INT, partner, i, comm, &requests[WINDOW + i]);
        }
        MPI_Waitall(2 * WINDOW, requests, MPI_STATUSES_IGNORE);
        if (received[WINDOW - 1] != round + WINDOW - 1) MPI_Abort(comm, 1);
    }
    return NULL;
}

static double seconds_for(int threads, MPI_Comm* comms) {
    pthread_t ids[MOST_THREADS];
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    if (threads == 0) trade(comms);
    for (int thread = 0; thread < threads; ++thread) pthread_create(&ids[thread], NULL, trade, &comms[thread]);
    for (int thread = 0; thread < threads; ++thread) pthread_join(ids[thread], NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime() - start;
}

static int ascending(const void* a, const void* b) {
    return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

int main(int argc, char** argv) {
    const int threads = argc > 1 ? (int)strtol(argv[1], NULL, 10) : -1;
    if (threads < 0 || threads > MOST_THREADS) {
        fprintf(stderr, "usage: message_rate THREADS [self], with up to %d threads\n", MOST_THREADS);
        return 2;
    }
    int provided = 0;
    int rank = 0;
    int size = 0;
    MPI_Init_thread(NULL, NULL, threads > 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    partner = argc > 2 || size % 2 != 0 ? rank : (rank + size / 2) % size;

    const int workers = threads > 0 ? threads : 1;
    MPI_Comm comms[MOST_THREADS];
    for (int worker = 0; worker < workers; ++worker) MPI_Comm_dup(MPI_COMM_WORLD, &comms[worker]);
    double times[SAMPLES];
    for (int sample = 0; sample < SAMPLES; ++sample) times[sample] = seconds_for(threads, comms);
    qsort(times, SAMPLES, sizeof *times, ascending);
    if (rank == 0) printf("%.2f\n", 1e-6 * size * workers * WINDOW * ROUNDS / times[SAMPLES / 2]);
    for (int worker = 0; worker < workers; ++worker) MPI_Comm_free(&comms[worker]);
    return MPI_Finalize();
}
