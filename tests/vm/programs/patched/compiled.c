// SPDX-License-Identifier: MIT
/* What compilers and linkers do to functions, and loaders to files. Each scenario prints what must not change. */
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "../support.h"

#define APART __attribute__((noinline))

static volatile int sink;

/* The table is over 1 MiB from the code, so the linker cannot replace the adrp by an adr. */
char padding[4 << 20];
long far_table[512] __attribute__((section(".bss.far")));

/* An adrp at the end of a page, a store and a load: erratum 843419. It keeps a value in x30, as compilers do. */
long fetch(long *spare, long addend);
__asm__(".pushsection .text\n"
	".balign 4096\n"
	".skip 4096 - 16\n"
	".type fetch, %function\n"
	"fetch:	stp x29, x30, [sp, -16]!\n"
	"	mov x30, x1\n"
	"	adrp x2, far_table\n"
	"	str x1, [x0]\n"
	"	ldr x0, [x2, :lo12:far_table]\n"
	"	add x0, x0, x30\n"
	"	ldp x29, x30, [sp], 16\n"
	"	ret\n"
	".size fetch, . - fetch\n"
	".popsection");

static void veneer(char **args)
{
	long spare;

	(void)args;
	far_table[0] = 2;
	printf("%ld\n", fetch(&spare, 40));
}

/* gcc copies the test into the callers, which then call handle.part.0. */
int handle(const int *request);

int handle(const int *request)
{
	if (!request || !*request)
		return 0;
	for (int i = 0; i < *request; i++) {
		sink += i;
		if (sink == -1)
			printf("%d %d\n", i, sink), fflush(stdout), puts("a"), puts("b"),
				fflush(stderr);
		if (sink == -2)
			printf("%d %x\n", sink, i), fflush(stdout), puts("c"), puts("d"),
				fflush(stderr);
	}
	return sink;
}

int serve(const int *request);
int retry(const int *request);

APART int serve(const int *request)
{
	return handle(request) + 1;
}

APART int retry(const int *request)
{
	return handle(request) + 2;
}

static int doubled(int n)
{
	return sink = 2 * n;
}

static void copies(char **args)
{
	int (*volatile by_pointer)(const int *) = handle, (*volatile other)(int) = doubled;
	static int request = 10;

	(void)args;
	for (int i = 0; i < 5; i++)
		printf("%d\n", by_pointer(&request) + serve(&request) + retry(&request));
	printf("%d\n", other(1) + doubled(2));
}

static void *(*volatile opener)(const char *, int) = dlopen;

/* A tail call through a pointer. dlopen() goes by the search path of whoever called this. */
static APART void *load_plugin(const char *name)
{
	return opener(name, RTLD_NOW);
}

static void call_entry(void *library)
{
	require(library);
	printf("%d\n", ((int (*)(int))dlsym(library, "later_entry"))(1));
}

static void plugin(char **args)
{
	call_entry(load_plugin(args[0]));
}

static void in_namespace(char **args)
{
	call_entry(dlmopen(LM_ID_NEWLM, args[0], RTLD_NOW));
}

/* As a loader of the program's own does. pmcyc record looks for such mappings once a second. */
static void mapped(char **args)
{
	require(mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, open(args[0], O_RDONLY), 0) !=
		MAP_FAILED);
	serve(NULL);
	sleep(2);
}

/* What rustc makes of codec::decode, by default and with its v0 mangling. */
int legacy(int n) __asm__("_ZN5codec6decode17h360ddc37d0cdb73aE");
int newer(int n) __asm__("_RNvCs36Km2Wpj4Vc_5codec6decode");

APART int legacy(int n)
{
	return sink = n + 1;
}

APART int newer(int n)
{
	return sink = n + 2;
}

static void rust(char **args)
{
	(void)args;
	printf("%d\n", legacy(0) + newer(0));
}

/* Names that runtimes give to their code. */
#define NAMED(symbol)                                                      \
	__asm__(".pushsection .text\n.type " symbol ", %function\n" symbol \
		": nop\nret\n.size " symbol ", 8\n.popsection")

NAMED("camlUpdate__find_12");
NAMED("Builtins_CallFunction");
NAMED("lj_BC_ADDVV");
NAMED("stg_upd_frame_info");
NAMED("Main_main_info");
NAMED("__AArch64ADRPThunk_far");

int main(int argc, char **argv)
{
	static const struct scenario list[] = {
		{ "veneer", veneer }, { "copies", copies },
		{ "plugin", plugin }, { "namespace", in_namespace },
		{ "mapped", mapped }, { "rust", rust },
		{ NULL, NULL },
	};

	(void)argc;
	return run_scenario(list, argv);
}
