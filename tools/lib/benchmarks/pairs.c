// SPDX-License-Identifier: MIT
#include "pairs.h"

#include <string.h>

/* How many components two paths share at their ends. */
static size_t shared_components(const char *one, const char *other)
{
	const char *a = one + strlen(one), *b = other + strlen(other);
	size_t count = 0;

	while (a > one && b > other && a[-1] == b[-1]) {
		b--;
		count += *--a == '/';
	}
	return count +
	       (*a && *a != '/' && (a == one || a[-1] == '/') && (b == other || b[-1] == '/'));
}

/*
 * Among the benchmarks of the same name on "side", returns the one whose program's path is most
 * like this benchmark's. Returns null if there is a tie, or if no path is alike at all.
 */
static const struct saved_benchmark *most_alike(const struct saved_benchmark *benchmark,
						const struct saved_side *side)
{
	const struct saved_benchmark *best = NULL;
	size_t most = 0;

	for (const struct saved_benchmark *b = saved_find(side, benchmark->name); b;
	     b = saved_namesake(side, b)) {
		const size_t shared = shared_components(b->program, benchmark->program);

		if (shared >= most)
			best = shared > most ? b : NULL;
		most = shared > most ? shared : most;
	}
	return best;
}

static const struct saved_benchmark *partner_by_path(const struct saved_benchmark *benchmark,
						     const struct saved_side *own,
						     const struct saved_side *other)
{
	const struct saved_benchmark *best = most_alike(benchmark, other);

	return best && most_alike(best, own) == benchmark ? best : NULL;
}

/*
 * Returns the benchmark of this name on the side "own" for which partner_by_path() finds no
 * partner. Returns null unless there is exactly one.
 */
static const struct saved_benchmark *left_over(const char *name, const struct saved_side *own,
					       const struct saved_side *other)
{
	const struct saved_benchmark *left = NULL;

	for (const struct saved_benchmark *b = saved_find(own, name); b;
	     b = saved_namesake(own, b)) {
		if (partner_by_path(b, own, other))
			continue;
		if (left)
			return NULL;
		left = b;
	}
	return left;
}

const struct saved_benchmark *partner_of(const struct saved_benchmark *benchmark,
					 const struct saved_side *own,
					 const struct saved_side *other)
{
	const struct saved_benchmark *partner = partner_by_path(benchmark, own, other);

	if (partner || left_over(benchmark->name, own, other) != benchmark)
		return partner;
	return left_over(benchmark->name, other, own);
}

bool is_shared_name(const struct saved_side *side, const char *name)
{
	const struct saved_benchmark *first = saved_find(side, name);

	return first && first->namesake;
}
