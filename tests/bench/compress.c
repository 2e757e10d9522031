// SPDX-License-Identifier: MIT
/* compress FILE: compresses it once with the library that it is built with, and prints the cycles of that call. */
#include <pmcyc.h>
#include <stdio.h>

static char input[65536], output[2 * 65536];

#if defined(WITH_ZLIB)
#include <zlib.h>

static __attribute__((noinline)) int job(unsigned int size)
{
	uLongf room = sizeof(output);

	return compress((Bytef *)output, &room, (const Bytef *)input, size);
}
#elif defined(WITH_LZ4)
#include <lz4.h>

static __attribute__((noinline)) int job(unsigned int size)
{
	return LZ4_compress_default(input, output, (int)size, sizeof(output)) <= 0;
}
#elif defined(WITH_BZIP2)
#include <bzlib.h>

static __attribute__((noinline)) int job(unsigned int size)
{
	unsigned int room = sizeof(output);

	return BZ2_bzBuffToBuffCompress(output, &room, input, size, 1, 0, 0);
}
#else
int job(unsigned int size);
#endif

int main(int argc, char **argv)
{
	FILE *file = argc > 1 ? fopen(argv[1], "r") : NULL;
	const size_t size = file ? fread(input, 1, sizeof(input), file) : 0;
	struct pmcyc_clock c;
	struct pmcyc_mark mark;
	int err;

	if (!size || pmcyc_open(&c, 0))
		return 1;
	memset(output, 1, sizeof(output));
	mark = pmcyc_begin(&c);
	err = job((unsigned int)size);
	printf("%llu\n", (unsigned long long)pmcyc_end(&c, mark).cycles);
	return err;
}
