/* SPDX-License-Identifier: MIT */
/* Threads that each measure one CPU. */
#ifndef MACHINE_PINNED_H
#define MACHINE_PINNED_H

#include <pthread.h>
#include <semaphore.h>

/* Starts a thread that runs on this CPU from its first instruction. Returns 0 or -errno. */
int start_pinned(pthread_t *thread, int cpu, void *(*run)(void *data), void *data);

/* As sem_wait(), but a signal does not end the wait. */
void await(sem_t *semaphore);

#endif
