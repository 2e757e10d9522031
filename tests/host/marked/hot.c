// SPDX-License-Identifier: MIT
/* A hot function whose callee is inlined, and short ones that each run once. */
#define APART __attribute__((noinline))
#define NOPS(name)                                         \
	APART static void name(void)                       \
	{                                                  \
		__asm__ volatile(".rept 100\nnop\n.endr"); \
	}

static inline unsigned int mix(unsigned int x)
{
	return x * 2654435761U >> 3;
}

APART static unsigned int hot(unsigned int x)
{
	for (int i = 0; i < 100000; i++)
		x += mix(x + i);
	return x;
}

/*
 * This is long so that hot()'s share falls far once the cost of recording is taken off. The guest's
 * record.sh also depends on its length.
 */
APART static void cold(void)
{
	for (volatile int i = 0; i < 10000000; i++)
		;
}

NOPS(first)
NOPS(second)

int main(int argc, char **argv)
{
	(void)argv;
	first();
	second();
	cold();
	return hot(argc) == 1;
}
