// SPDX-License-Identifier: MIT
/* An optimised program with no marks, to patch. Each scenario prints what must not change. */
#include <dlfcn.h>
#include <pmcyc.h>
#include <pmcyc/trace.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "../support.h"

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

uint64_t all_shapes(uint64_t choice);
int no_landing_pad(void);
void keep_registers(const uint64_t *in, uint64_t *out);
size_t keep_sve(const char *in, char *out);

static APART long f_leaf(long n)
{
	return n + 1;
}

static void shapes(char **args)
{
	(void)args;
	printf("%lx %lx\n", all_shapes(0), all_shapes(1));
}

static void unguarded(char **args)
{
	int (*volatile call)(void) = no_landing_pad;

	(void)args;
	printf("%d\n", call());
}

/* Enough calls to fill chunks, so that entries and returns both take the slow path. */
static void registers(char **args)
{
	static char vectors[34 * 256], kept[sizeof(vectors)];
	uint64_t in[86], out[86];
	int changed = 0;

	(void)args;
	for (int round = 0; round < 5000; round++) {
		for (size_t i = 0; i < 86; i++)
			in[i] = (i + 1) * (round + 1) * UINT64_C(0x9e3779b97f4a7c15);
		in[19] &= 0xf0000000;
		in[20] &= 0x0f;
		in[21] &= 0x03c00000;
		if (round < 100) {
			keep_registers(in, out);
			changed += memcmp(in, out, sizeof(in)) != 0;
		}
		if (!(getauxval(AT_HWCAP) & HWCAP_SVE))
			continue;
		memcpy(vectors + round % 12 * sizeof(in), in, sizeof(in));
		changed += memcmp(vectors, kept, keep_sve(vectors, kept)) != 0;
	}
	printf("%d\n", changed);
}

static APART long f_many(long a, long b, long c, long d, long e, long f, long g, long h, long i,
			 long j)
{
	return f_leaf(a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j);
}

static APART long f_odd(long n);

static APART long f_even(long n) /* NOLINT(misc-no-recursion) */
{
	return n ? f_odd(n - 1) : 1;
}

static APART long f_odd(long n) /* NOLINT(misc-no-recursion) */
{
	return n ? f_even(n - 1) : 0;
}

static void tail_calls(char **args)
{
	(void)args;
	printf("%ld %ld\n", f_many(1, 2, 3, 4, 5, 6, 7, 8, 9, 10), f_even(200000));
}

static jmp_buf target;

static APART void f_jumper(void)
{
	longjmp(target, 1);
}

static APART void f_middle(void)
{
	f_jumper();
	abort();
}

static APART void f_catcher(void)
{
	for (volatile int i = 0; i < 5; i++) {
		if (!setjmp(target))
			f_middle();
		printf("%ld\n", f_leaf(i));
	}
}

static void jumps(char **args)
{
	(void)args;
	f_catcher();
}

static ucontext_t contexts[2];

static APART void f_yield(int from)
{
	swapcontext(&contexts[from], &contexts[!from]);
	printf("%ld\n", f_leaf(from));
}

static void coroutine(void)
{
	for (;;)
		f_yield(1);
}

static void coroutines(char **args)
{
	static char stack[1 << 16];

	(void)args;
	getcontext(&contexts[1]);
	contexts[1].uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	makecontext(&contexts[1], coroutine, 0);
	for (int i = 0; i < 3; i++)
		f_yield(0);
}

static volatile long alarms;

static APART void f_on_alarm(int number)
{
	(void)number;
	alarms++;
}

static void signals(char **args)
{
	const struct itimerval often = { { 0, 300 }, { 0, 300 } }, never = { 0 };
	long calls = 0;

	(void)args;
	signal(SIGALRM, f_on_alarm);
	setitimer(ITIMER_REAL, &often, NULL);
	while (alarms < 50)
		calls = f_leaf(calls);
	setitimer(ITIMER_REAL, &never, NULL);
	printf("{\"f_leaf\": %ld, \"f_on_alarm\": %ld}\n", calls, alarms);
}

static void *f_thread(void *unused)
{
	for (long i = 0; i < 1000;)
		i = f_leaf(i);
	return unused;
}

static void family(char **args)
{
	pthread_t threads[4];
	pid_t child;

	for (int i = 0; i < 4; i++)
		require(!pthread_create(&threads[i], NULL, f_thread, NULL));
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
	if (!fork())
		_exit(f_thread(NULL) != NULL);
	wait(NULL);
	require(!args[0] || !posix_spawnp(&child, args[0], NULL, NULL, args, environ));
	wait(NULL);
}

/* A tail call. dlopen() finds the library by the search path of whoever called this. */
static APART void *f_open(const char *name)
{
	return dlopen(name, RTLD_NOW);
}

static int count_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512];
	int count = 0;

	require(maps);
	while (fgets(line, sizeof(line), maps))
		count += strstr(line, "r-xp") != NULL;
	fclose(maps);
	return count;
}

/* later LIBRARY ROUNDS: the last one stays loaded. */
static void later(char **args)
{
	int sum = 0, first = 0;

	for (int i = (int)number(args[1]); i-- > 0;) {
		void *library = f_open(args[0]);

		require(library);
		sum += ((int (*)(int))dlsym(library, "later_entry"))(i);
		first = first ?: count_mappings();
		if (i)
			dlclose(library);
	}
	printf("%d %d\n", sum, count_mappings() - first);
}

static APART void f_work(uint64_t rounds)
{
	__asm__ volatile("nop"); /* a loop must not be first */
	spin(rounds);
}

static APART void f_long(void)
{
	spin(5000);
}

static APART void f_parent(void)
{
	for (int i = 0; i < 100; i++)
		f_work(50);
}

static APART void f_with_region(void)
{
	pmcyc_trace_begin("region");
	f_work(5000);
	pmcyc_trace_end();
}

/* With an argument, prints the least cycles of a span around each call. */
static void lengths(char **args)
{
	uint64_t least[3] = { UINT64_MAX, UINT64_MAX, UINT64_MAX };
	struct pmcyc_clock c;

	require(!args[0] || !pmcyc_open(&c, 0));
	for (int i = 0; i < 3 * 21; i++) {
		const struct pmcyc_mark mark = args[0] ? pmcyc_begin(&c) : (struct pmcyc_mark){ 0 };
		uint64_t cycles;

		if (i % 3 == 0)
			f_parent();
		else if (i % 3 == 1)
			f_with_region();
		else
			f_long();
		cycles = args[0] ? pmcyc_end(&c, mark).cycles : 0;
		least[i % 3] = cycles < least[i % 3] ? cycles : least[i % 3];
	}
	printf("{\"f_parent\": %lu, \"f_with_region\": %lu, \"f_long\": %lu}\n", least[0], least[1],
	       least[2]);
}

/* More call sites than there are stubs. */
static void many_callers(char **args)
{
	register long n __asm__("x0") = 0;

	(void)args;
	__asm__ volatile(".rept 70000\n\tbl f_leaf\n\t.endr" : "+r"(n) : : "x30", "cc");
	printf("%ld\n", n);
}

int main(int argc, char **argv)
{
	static const struct scenario list[] = {
		{ "shapes", shapes },
		{ "unguarded", unguarded },
		{ "registers", registers },
		{ "tail-calls", tail_calls },
		{ "jumps", jumps },
		{ "coroutines", coroutines },
		{ "signals", signals },
		{ "family", family },
		{ "later", later },
		{ "lengths", lengths },
		{ "many-callers", many_callers },
		{ NULL, NULL },
	};

	(void)argc;
	return run_scenario(list, argv);
}
