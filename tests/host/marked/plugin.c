// SPDX-License-Identifier: MIT
/* A library whose one function has the name that -DNAME gives. */
void run(void);

static void NAME(void)
{
	__asm__ volatile("");
}

void run(void)
{
	NAME();
}
