// SPDX-License-Identifier: MIT
// Exceptions that leave an inlined function, and that one catches.
#define APART __attribute__((noinline))
#define INLINED __attribute__((always_inline)) inline

APART void fail()
{
	throw 1;
}

APART void after()
{
	__asm__ volatile("");
}

INLINED void passes()
{
	fail();
}

INLINED void catches()
{
	try {
		passes();
	} catch (int) {
		after();
	}
}

int main()
{
	for (int i = 0; i < 3; i++) {
		try {
			passes();
		} catch (int) {
		}
		after();
		catches();
	}
}
