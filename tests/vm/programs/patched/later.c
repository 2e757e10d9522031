// SPDX-License-Identifier: MIT
/* A library to load later. Its constructor makes the first call. */
int later_entry(int n);

static __attribute__((noinline, used)) int later_hidden(int n)
{
	__asm__ volatile("");
	return 3 * n;
}

int later_entry(int n)
{
	return later_hidden(n) + 1;
}

__attribute__((constructor)) static void start(void)
{
	volatile int one = 1;

	later_hidden(one);
}
