// SPDX-License-Identifier: MIT
#include "pinned.h"

#include <errno.h>

#include "cpuset.h"

#define STACK_BYTES ((size_t)512 << 10)

int start_pinned(pthread_t *thread, int cpu, void *(*run)(void *data), void *data)
{
	struct cpuset only = { 0 };
	pthread_attr_t attributes;
	int err;

	cpuset_add(&only, cpu);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	err = pthread_attr_setaffinity_np(&attributes, sizeof(only), (const cpu_set_t *)&only);
	if (!err)
		err = pthread_create(thread, &attributes, run, data);
	pthread_attr_destroy(&attributes);
	return -err;
}

void await(sem_t *semaphore)
{
	while (sem_wait(semaphore) && errno == EINTR)
		;
}
