// SPDX-License-Identifier: MIT
/* A throw and a walk of the stack through patched functions, for whichever unwinder it is linked with. */
#include <cstdio>
#include <dlfcn.h>
#include <unwind.h>

#define APART extern "C" __attribute__((noinline))

struct Guard {
	~Guard();
};

__attribute__((noinline)) Guard::~Guard()
{
	std::puts("cleaned up");
}

static _Unwind_Reason_Code print_frame(_Unwind_Context *context, void *)
{
	Dl_info info;

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	if (dladdr(reinterpret_cast<void *>(_Unwind_GetIP(context) - 1), &info) && info.dli_sname &&
	    info.dli_sname[0] == 'u')
		std::puts(info.dli_sname);
	return _URC_NO_REASON;
}

APART int u_deepest(int n)
{
#ifdef WITH_LIBUNWIND8
	extern int unw_backtrace(void **, int) __asm__("unw_backtrace");
	void *frames[32];

	return unw_backtrace(frames, 32) > 0 ? n : -1;
#else
	_Unwind_Backtrace(print_frame, nullptr);
	throw n;
#endif
}

APART int u_middle(int n)
{
	Guard guard;

	return u_deepest(n + 1) + 1;
}

APART void u_after()
{
	std::puts("after");
}

APART void u_outer(int n)
{
	try {
		std::printf("%d\n", u_middle(n));
	} catch (int caught) {
		std::printf("caught %d\n", caught);
	}
	u_after();
	std::puts("done");
}

int main(int argc, char **)
{
	u_outer(argc);
}
