// SPDX-License-Identifier: MIT
#include "interval_timer.h"

#include <errno.h>
#include <signal.h>

#include "lib/base/now.h"

/* SIGHUP is left out if it is ignored, as under nohup, so that it stays ignored. */
static sigset_t ending_signals(void)
{
	struct sigaction hangup;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	return signals;
}

uint64_t interval_timer_start(void)
{
	const sigset_t signals = ending_signals();

	sigprocmask(SIG_BLOCK, &signals, NULL);
	return now_ns();
}

bool interval_timer_interrupted(void)
{
	const sigset_t signals = ending_signals();

	return sigtimedwait(&signals, NULL, &(struct timespec){ 0, 0 }) > 0;
}

bool interval_timer_wait(uint64_t start, uint64_t interval_ns)
{
	const sigset_t signals = ending_signals();

	/* Stopping and continuing the process interrupts the wait with EINTR, so wait again. */
	do {
		const uint64_t left = interval_ns - (now_ns() - start) % interval_ns;
		const struct timespec wait = { (time_t)(left / NS_PER_S), (long)(left % NS_PER_S) };

		if (sigtimedwait(&signals, NULL, &wait) > 0)
			return false;
	} while (errno == EINTR);
	return true;
}
