// SPDX-License-Identifier: MIT
/* Every way to unwind through patched functions. It prints what must not change. */
#include <csignal>
#include <cstdio>
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdexcept>
#include <sys/time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

namespace app
{
struct Guard {
	const char *name;
	~Guard()
	{
		std::printf("left %s\n", name);
	}
};

APART void thrower(int n)
{
	if (n >= 0)
		throw std::runtime_error("thrown");
}

APART void jumps_to_thrower(int n)
{
	thrower(n + 1);
}

template <typename T> APART void guarded(T n)
{
	Guard guard{ "guarded" };

	jumps_to_thrower(n);
}

APART void rethrower(int n)
{
	try {
		guarded(n);
	} catch (...) {
		throw;
	}
}

APART void after()
{
	std::puts("after");
}

APART void catcher()
{
	for (int i = 0; i < 3; i++) {
		try {
			rethrower(i);
		} catch (const std::exception &e) {
			std::puts(e.what());
		}
		after();
	}
	std::puts("caught all");
}

APART void waits()
{
	Guard guard{ "waits" };

	for (;;)
		pause();
}

APART void *thread(void *)
{
	Guard guard{ "thread" };

	waits();
	return nullptr;
}

/* The program's own functions on the stack. */
APART void print_callers(int)
{
	void *frames[64];
	const int count = backtrace(frames, 64);
	Dl_info own, info;

	dladdr(reinterpret_cast<void *>(after), &own);
	for (int i = 0; i < count; i++) {
		if (dladdr(frames[i], &info) && info.dli_fbase == own.dli_fbase && info.dli_sname)
			std::puts(info.dli_sname);
	}
}

APART void raises()
{
	std::raise(SIGUSR1);
	std::puts("raised");
}

volatile int samples;

/* As a sampling profiler does: it interrupts the stubs and the trampolines anywhere. */
void sample(int)
{
	void *frames[64];

	samples = samples + (backtrace(frames, 64) > 0);
}

APART void tiny()
{
	__asm__ volatile("");
}
} // namespace app

int main()
{
	const itimerval often = { { 0, 503 }, { 0, 503 } }, never = {};
	pthread_t thread;
	void *result;

	app::catcher();
#ifdef ONLY_EXCEPTIONS /* glibc cancels threads with libgcc's unwinder, which libc++abi cannot work with */
	return 0;
#endif
	pthread_create(&thread, nullptr, app::thread, nullptr);
	pthread_cancel(thread);
	pthread_join(thread, &result);
	std::signal(SIGUSR1, app::print_callers);
	app::raises();
	std::signal(SIGALRM, app::sample);
	setitimer(ITIMER_REAL, &often, nullptr);
	while (app::samples < 300)
		app::tiny();
	setitimer(ITIMER_REAL, &never, nullptr);
	return result != PTHREAD_CANCELED;
}
