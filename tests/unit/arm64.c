// SPDX-License-Identifier: MIT
/* The decoder and the trampolines, against binutils' disassembler on random instructions. */
#include "trace/patch/arm64.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "suite.h"

#define BASE UINT64_C(0x7f12345000)
#define WORDS 200000

struct line {
	char name[32], operands[160];
};

static struct line *disassemble(const void *code, size_t count)
{
	struct line *lines = calloc(count, sizeof(*lines));
	char path[] = "/tmp/pmcyc-code-XXXXXX", text[256];
	const int fd = mkstemp(path);
	size_t seen = 0;
	FILE *out;

	ck_assert(write(fd, code, 4 * count) == (ssize_t)(4 * count));
	snprintf(text, sizeof(text),
		 "aarch64-linux-gnu-objdump -Dz -b binary -m aarch64 --adjust-vma=%lu %s", BASE,
		 path);
	out = popen(text, "r"); /* NOLINT(cert-env33-c) */
	while (fgets(text, sizeof(text), out)) {
		if (seen < count && strstr(text, ":\t"))
			seen += sscanf(text, "%*s %*s %31s %159[^/;\n]", lines[seen].name,
				       lines[seen].operands) > 0;
	}
	ck_assert(!pclose(out) && !close(fd) && !unlink(path) && seen == count);
	return lines;
}

/* Half are anything at all. The others are hints, exceptions and branches, a bit or two from a real one. */
static uint32_t random_word(void)
{
	static const uint32_t seeds[] = { 0xd503201f, 0xd503233f, 0xd503245f, 0xd50320ff,
					  0xdac143fe, 0xd4000001, 0xd63f0000, 0xd73f0820,
					  0xd65f03c0, 0x54000000, 0xc85f7c00, 0xc87f0400,
					  0 };
	uint32_t word = seeds[random_bits() % COUNT(seeds)];

	for (uint64_t flips = random_bits() % 3; flips; flips--)
		word ^= 1U << random_bits() % 32;
	return random_bits() & 256 ? word : (uint32_t)random_bits();
}

static bool is_among(const char *name, const char *names)
{
	char word[40];

	snprintf(word, sizeof(word), " %s ", name);
	return strstr(names, word);
}

/* The last operand, if that is an address. */
static uint64_t target_of(const struct line *line)
{
	const char *last = strrchr(line->operands, ',');

	last = last ? last + 2 : line->operands;
	return strncmp(last, "0x", 2) != 0 || !strcmp(line->name, ".inst") ?
		       0 :
		       strtoull(last, NULL, 16);
}

static enum instruction_kind kind_of(const struct line *line)
{
	static const char *const names[] = {
		[INSTRUCTION_PLAIN] = "",
		[INSTRUCTION_LANDING_PAD] = " bti ",
		[INSTRUCTION_SIGN] = " paciasp pacibsp ",
		[INSTRUCTION_STRIP] = " xpaclri ",
		[INSTRUCTION_CALL_REGISTER] = " blr blraa blrab blraaz blrabz ",
		[INSTRUCTION_IMMOVABLE] =
			" svc hvc smc brk hlt udf dcps1 dcps2 dcps3 tcancel ldxr ldxrb ldxrh ldaxr ldaxrb ldaxrh"
			" ldxp ldaxp stxr stxrb stxrh stlxr stlxrb stlxrh stxp stlxp ",
		[INSTRUCTION_ADDRESS] = " adr adrp ",
		[INSTRUCTION_LOAD_LITERAL] = "",
		[INSTRUCTION_JUMP] = " b ",
		[INSTRUCTION_JUMP_IF] = " cbz cbnz tbz tbnz ",
		[INSTRUCTION_CALL] = " bl ",
	};

	if (!strcmp(line->name, "adr") && line->operands[0] == 'z')
		return INSTRUCTION_PLAIN; /* SVE's, which adds vectors */
	for (size_t kind = 0; kind < COUNT(names); kind++) {
		if (is_among(line->name, names[kind]))
			return (enum instruction_kind)kind;
	}
	if (!strcmp(line->name, "xpaci"))
		return INSTRUCTION_STRIP;
	if (!strcmp(line->name, "hint") && !strcmp(line->operands, "#0x27"))
		return INSTRUCTION_IMMOVABLE; /* pacm, which is newer than this disassembler */
	if (!strncmp(line->name, "b.", 2) || !strncmp(line->name, "bc.", 3))
		return INSTRUCTION_JUMP_IF;
	return target_of(line) ? INSTRUCTION_LOAD_LITERAL : INSTRUCTION_PLAIN;
}

START_TEST(kinds_and_targets_are_the_disassemblers)
{
	static uint32_t words[WORDS];
	size_t seen[INSTRUCTION_CALL + 1] = { 0 };
	struct line *lines;

	for (size_t i = 0; i < WORDS; i++)
		words[i] = random_word();
	lines = disassemble(words, WORDS);
	for (size_t i = 0; i < WORDS; i++) {
		const struct instruction ours = arm64_decode(words[i], BASE + 4 * i);
		const bool names_sve =
			lines[i].operands[0] == 'z' && strchr(lines[i].operands, '.');

		if (!strcmp(lines[i].name, ".inst"))
			continue;
		if (ours.kind != kind_of(&lines[i]) || ours.target != target_of(&lines[i]) ||
		    (names_sve && lines[i].operands[1] != 'a' && words[i] >> 25 != 0x60 &&
		     !arm64_is_sve(words[i])))
			ck_abort_msg("%08x is %s %s, not kind %d to %lx", words[i], lines[i].name,
				     lines[i].operands, ours.kind, ours.target);
		seen[ours.kind]++;
	}
	for (size_t kind = 0; kind < COUNT(seen); kind++)
		ck_assert_uint_gt(seen[kind], 100);
	free(lines);
}

START_TEST(uses_of_the_return_address_are_told_apart)
{
	static const struct {
		uint32_t word;
		enum link_use use;
	} cases[] = {
		{ 0xaa1e03e0, LINK_READ }, /* mov x0, x30 */
		{ 0xd10013c0, LINK_READ }, /* sub x0, x30, 4 */
		{ 0xeb1e001f, LINK_READ }, /* cmp x0, x30 */
		{ 0xb94003c1, LINK_READ }, /* ldr w1, [x30] */
		{ 0xa905781d, LINK_READ }, /* stp x29, x30, [x0, 80] */
		{ 0xa9bf7bfd, LINK_UNUSED }, /* stp x29, x30, [sp, -16]! */
		{ 0xf800865e, LINK_UNUSED }, /* str x30, [x18], 8 */
		{ 0x3d80001e, LINK_UNUSED }, /* str q30, [x0] */
		{ 0xd65f03c0, LINK_UNUSED }, /* ret */
		{ 0xdac103fe, LINK_UNUSED }, /* pacia x30, sp */
		{ 0xd28003c0, LINK_UNUSED }, /* mov x0, 30 */
		{ 0xfa5e0800, LINK_UNUSED }, /* ccmp x0, 30, 0, eq */
		{ 0xaa0103fe, LINK_OVERWRITTEN }, /* mov x30, x1 */
		{ 0xa8c17bfd, LINK_OVERWRITTEN }, /* ldp x29, x30, [sp], 16 */
		{ 0x9000001e, LINK_OVERWRITTEN }, /* adrp x30, . */
		{ 0x9e66001e, LINK_OVERWRITTEN }, /* fmov x30, d0 */
		{ 0x94000002, LINK_OVERWRITTEN }, /* bl */
	};

	for (size_t i = 0; i < COUNT(cases); i++)
		ck_assert_msg(arm64_link_use(cases[i].word) == cases[i].use, "%08x", cases[i].word);
}
END_TEST

/* Whatever in a trampoline goes by its own address leads into it, back after the site, or to the old target. */
START_TEST(trampolines_lead_only_where_they_should)
{
	enum {
		SITES = 5000,
		STEP = sizeof(struct trampoline) / 4
	};
	static struct trampoline trampolines[SITES];
	static struct patch_site sites[SITES];
	struct line *lines;

	for (size_t i = 0; i < SITES;) {
		sites[i] = (struct patch_site){ BASE + random_bits() % (1 << 24) * 4, random_word(),
						random_bits() & 256 ? 0xd503233f : 0 };
		i += trampoline_build(&trampolines[i], BASE + 4 * STEP * i, sites[i]) != 0;
	}
	lines = disassemble(trampolines, SITES * STEP);
	for (size_t i = 0; i < SITES; i++) {
		const struct instruction old = arm64_decode(sites[i].word, sites[i].address);
		bool back = false, to_old = false;

		for (size_t j = 0; j < COUNT(trampolines->code); j++) {
			const uint64_t target = target_of(&lines[STEP * i + j]);

			back |= target == sites[i].address + 4;
			to_old |= target && target == old.target;
			if (target && target != sites[i].address + 4 && target != old.target &&
			    target - BASE - 4 * STEP * i >= sizeof(*trampolines))
				ck_abort_msg("the trampoline of %08x leads to %lx", sites[i].word,
					     target);
		}
		ck_assert(back || old.kind == INSTRUCTION_JUMP);
		ck_assert(old.kind < INSTRUCTION_JUMP ? trampolines[i].target == old.target :
							to_old);
	}
	free(lines);
}

START_TEST(a_jump_reaches_128_mib)
{
	const uint64_t reach = 128 << 20;
	struct trampoline trampoline;

	ck_assert_uint_eq(arm64_decode(arm64_jump(BASE, BASE - reach), BASE).target, BASE - reach);
	ck_assert_uint_eq(arm64_decode(arm64_jump(BASE, BASE + reach - 4), BASE).target,
			  BASE + reach - 4);
	ck_assert(!arm64_jump(BASE, BASE + reach) && !arm64_jump(BASE, BASE - reach - 4));
	ck_assert(!trampoline_build(&trampoline, BASE + reach,
				    (struct patch_site){ BASE, 0xd503201f, 0 }));
}

SUITE(kinds_and_targets_are_the_disassemblers, uses_of_the_return_address_are_told_apart,
      trampolines_lead_only_where_they_should, a_jump_reaches_128_mib)
