/* SPDX-License-Identifier: MIT */
/*
 * The routines that a span calls to read its source. They are one rseq critical
 * section, at which the thread's rseq word points for as long as the thread stays
 * on its CPU. Each routine checks the word and then reads. After a switch before
 * the check, the word is 0. After one between the check and the read, the kernel
 * sends the thread to the abort address. So no read is made on another CPU.
 *
 * In:  x16 the clock's page, x17 the routine, x15 the rseq word's offset.
 * Out: x17 the cycles, or 0 if nothing was read; x15 the ticks, where it reads them.
 * They change x12, x13, x14 and the condition flags too, and nothing else.
 */
#ifndef PMCYC_IMPL_ROUTINES_H
#define PMCYC_IMPL_ROUTINES_H

#if PMCYC_HAVE_COUNTER

/* Clocks of one file that are told of its unloading. Any more must be closed before that. */
#define PMCYC_LISTED_CLOCKS_ 8192

/* The addresses of all that the assembler text below defines. */
struct pmcyc_routines_ {
	uintptr_t start, end, abort, counter_code;
	struct pmcyc_page_ **pages; /* of the open clocks */
	uintptr_t module[PMCYC_READS_], timer[PMCYC_READS_];
	uintptr_t perf[PMCYC_READS_], perf_trapped[PMCYC_READS_];
	uintptr_t check_owner[PMCYC_READS_];
};

/* clang-format off */
#define PMCYC_LABEL_(name) ".Lpmcyc_" name "_%="
#define PMCYC_ENTRY_(name) PMCYC_LABEL_(name) ":\n" PMCYC_LANDING_
#define PMCYC_FOUR_LABELS_(name)                                            \
	".xword " PMCYC_LABEL_(name "0") ", " PMCYC_LABEL_(name "1") ", "   \
	PMCYC_LABEL_(name "2") ", " PMCYC_LABEL_(name "3") "\n"

#define PMCYC_CHECK_WORD_                     \
	"mrs x12, tpidr_el0\n"                \
	"ldr x13, [x12, x15]\n"               \
	"cmp x13, x16\n"                      \
	"b.ne " PMCYC_LABEL_("other") "\n"

#define PMCYC_GET_TICKS_ "mrs x15, cntvct_el0\n"

#define PMCYC_MODULE_ROUTINE_(read, before, after)    \
	PMCYC_ENTRY_("module" read) PMCYC_CHECK_WORD_ \
	before "mrs x17, pmccntr_el0\n" after "ret\n"

/* kernel.perf_user_access can close access with no switch. In a guest, asking costs an exit. */
#define PMCYC_PERF_ROUTINE_(read, before, next)       \
	PMCYC_ENTRY_("perf" read)                     \
	"mrs x13, pmuserenr_el0\n"                    \
	"tbz x13, #3, " PMCYC_LABEL_("fail") "\n"     \
	PMCYC_ENTRY_("trapped" read) PMCYC_CHECK_WORD_ \
	"ldp x13, x14, [x16, %[counter_code]]\n"      \
	"adr x12, " PMCYC_LABEL_(next) "\n"           \
	before "br x13\n"

/* Where the rseq word does not tell of all: of another thread, a fork, or a switch. */
#define PMCYC_OWNER_ROUTINE_(read)                    \
	PMCYC_ENTRY_("owner" read)                    \
	"mrs x12, tpidr_el0\n"                        \
	"ldr x13, [x16, %[owner]]\n"                  \
	"ldr x13, [x13]\n"                            \
	"cmp x12, x13\n"                              \
	"b.ne " PMCYC_LABEL_("fail") "\n"             \
	"ldp x12, x13, [x16, %[lock_word]]\n"         \
	"ldr w12, [x12]\n"                            \
	"cmp w12, w13\n"                              \
	"b.ne " PMCYC_LABEL_("fail") "\n"             \
	"ldr x17, [x16, %[after_owner] + 8 * " read "]\n" \
	"br x17\n"

/* The timer's cycles are its ticks times x13, which has PMCYC_AGREE_SHIFT_ bits after the point. */
#define PMCYC_SCALE_TICKS_                    \
	"mul x12, x15, x13\n"                 \
	"umulh x17, x15, x13\n"               \
	"extr x17, x17, x12, %[shift]\n"
/* clang-format on */

PMCYC_OUTLINE_ void pmcyc_at_unload_(void);

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Woverlength-strings"

/* NOLINTNEXTLINE(misc-no-recursion): it takes the address of pmcyc_at_unload_(), and calls nothing */
PMCYC_OUTLINE_ const struct pmcyc_routines_ *pmcyc_routines_of_file_(void)
{
	const struct pmcyc_routines_ *routines;

	/* clang-format off */
	__asm__ __volatile__(
		".pushsection .text.pmcyc_routines, \"ax\"\n"
		".balign 16\n"
		".type pmcyc_routines_%=, %%function\n"
		"pmcyc_routines_%=:\n"
		PMCYC_MODULE_ROUTINE_("0", "isb\n" PMCYC_GET_TICKS_, "")
		PMCYC_MODULE_ROUTINE_("1", "isb\n", PMCYC_GET_TICKS_)
		PMCYC_MODULE_ROUTINE_("2", "isb\n", "")
		PMCYC_MODULE_ROUTINE_("3", "", "")

		PMCYC_ENTRY_("timer0") PMCYC_LABEL_("timer2") " = " PMCYC_LABEL_("timer0") "\n"
		PMCYC_CHECK_WORD_
		"ldr x13, [x16, %[cycles_per_tick]]\n"
		"isb\n" PMCYC_GET_TICKS_ PMCYC_SCALE_TICKS_
		"ret\n"
		/* When a probe is due, the cycles are 1: they agree with nothing. */
		PMCYC_ENTRY_("timer1") PMCYC_CHECK_WORD_
		"ldp x13, x14, [x16, %[cycles_per_tick]]\n"
		"isb\n" PMCYC_GET_TICKS_ PMCYC_SCALE_TICKS_
		"cmp x15, x14\n"
		"csinc x17, x17, xzr, lo\n"
		"ret\n"

		PMCYC_PERF_ROUTINE_("0", "isb\n" PMCYC_GET_TICKS_, "add_base")
		PMCYC_PERF_ROUTINE_("1", "isb\n", "get_ticks")
		PMCYC_PERF_ROUTINE_("2", "isb\n", "add_base")
		PMCYC_PERF_ROUTINE_("3", "", "add_base")
		PMCYC_LABEL_("counters") ":\n" PMCYC_COUNTER_CODE_("br x12")
		PMCYC_ENTRY_("get_ticks") PMCYC_GET_TICKS_
		PMCYC_ENTRY_("add_base")
		"ldp x12, x13, [x16, %[lock_word]]\n"
		"ldr w12, [x12]\n"
		"add x17, x14, w17, sxtw\n"
		"cmp w12, w13\n"
		"csel x17, x17, xzr, eq\n"
		"ret\n"

		PMCYC_OWNER_ROUTINE_("0") PMCYC_OWNER_ROUTINE_("1")
		PMCYC_OWNER_ROUTINE_("2") PMCYC_OWNER_ROUTINE_("3")

		/*
		 * The word is x13. If that is a page with our key, another clock has set it and
		 * there has been no switch: take it over, unless the kernel clears it first.
		 */
		PMCYC_LABEL_("other") ":\n"
		"add x12, x12, x15\n"
		"ldxr x13, [x12]\n"
		"tst x13, #63\n"
		"ccmp x13, #0, #4, eq\n"
		"b.eq " PMCYC_LABEL_("fail") "\n"
		"ldr x13, [x13, %[key]]\n"
		"ldr x14, [x16, %[key]]\n"
		"cmp x13, x14\n"
		"b.ne " PMCYC_LABEL_("fail") "\n"
		"stxr w13, x16, [x12]\n"
		"br x17\n"
		PMCYC_LABEL_("end") ":\n"
		".inst 0xd428bc00\n"
		PMCYC_LABEL_("fail") ":\n"
		PMCYC_ENTRY_("timer3")
		"mov x17, #0\n"
		"ret\n"
		".size pmcyc_routines_%=, . - pmcyc_routines_%=\n"

		".section .bss\n"
		".balign 8\n"
		PMCYC_LABEL_("pages") ": .zero 8 * %c[listed]\n"
		/* After the file's other destructors, which may still time things. */
		".section .fini_array.00000, \"aw\"\n"
		".balign 8\n"
		".xword %c[at_unload]\n"
		".section .data.rel.ro, \"aw\"\n"
		".balign 8\n"
		PMCYC_LABEL_("routines") ":\n"
		".xword pmcyc_routines_%=, " PMCYC_LABEL_("end") ", " PMCYC_LABEL_("fail") "\n"
		".xword " PMCYC_LABEL_("counters") ", " PMCYC_LABEL_("pages") "\n"
		PMCYC_FOUR_LABELS_("module") PMCYC_FOUR_LABELS_("timer")
		PMCYC_FOUR_LABELS_("perf") PMCYC_FOUR_LABELS_("trapped")
		PMCYC_FOUR_LABELS_("owner")
		".popsection\n"

		"adrp %0, " PMCYC_LABEL_("routines") "\n"
		"add %0, %0, :lo12:" PMCYC_LABEL_("routines")
		: "=r"(routines)
		: [key] "i"(offsetof(struct pmcyc_page_, key)),
		  [owner] "i"(offsetof(struct pmcyc_page_, owner)),
		  [after_owner] "i"(offsetof(struct pmcyc_page_, after_owner)),
		  [counter_code] "i"(offsetof(struct pmcyc_page_, counter_code)),
		  [lock_word] "i"(offsetof(struct pmcyc_page_, lock_word)),
		  [cycles_per_tick] "i"(offsetof(struct pmcyc_page_, cycles_per_tick)),
		  [shift] "i"(PMCYC_AGREE_SHIFT_), [listed] "i"(PMCYC_LISTED_CLOCKS_),
		  [at_unload] "S"(pmcyc_at_unload_));
	/* clang-format on */
	return routines;
}

#pragma GCC diagnostic pop

/*
 * A library may be unloaded with a clock open. Its page then stops pointing into
 * the library, and other files go on with it by their own code, out of line.
 */
/* NOLINTNEXTLINE(misc-no-recursion) */
PMCYC_OUTLINE_ void pmcyc_at_unload_(void)
{
	struct pmcyc_page_ **const pages = pmcyc_routines_of_file_()->pages;

	for (size_t i = 0; i < PMCYC_LISTED_CLOCKS_; i++) {
		struct pmcyc_page_ *page = __atomic_load_n(&pages[i], __ATOMIC_RELAXED);

		if (page && (page = __atomic_exchange_n(&pages[i], NULL, __ATOMIC_ACQUIRE)))
			pmcyc_drop_routines_(page);
	}
}

#endif

/* Gives a new clock this file's code. */
static inline void pmcyc_attach_routines_(struct pmcyc_clock *c)
{
#if PMCYC_HAVE_COUNTER
	const struct pmcyc_routines_ *routines = pmcyc_routines_of_file_();
	struct pmcyc_page_ *page = c->page;

	if (!pmcyc_pages_are_mapped_(c))
		return;
	page->routines = routines;
	page->start = routines->start;
	page->length = routines->end - routines->start;
	page->abort = routines->abort;
	page->read_first = pmcyc_read_first_;
	page->read_last = pmcyc_read_last_;
	for (size_t i = 0; i < PMCYC_LISTED_CLOCKS_ && !page->listed_at; i++) {
		struct pmcyc_page_ *none = NULL;

		if (!__atomic_load_n(&routines->pages[i], __ATOMIC_RELAXED) &&
		    __atomic_compare_exchange_n(&routines->pages[i], &none, page, 0,
						__ATOMIC_RELEASE, __ATOMIC_RELAXED))
			page->listed_at = &routines->pages[i];
	}
#else
	(void)c;
#endif
}

/* Takes a clock's page off its file's list. Returns 0 if pmcyc_at_unload_() is busy with it. */
static inline int pmcyc_detach_routines_(struct pmcyc_page_ *page)
{
	struct pmcyc_page_ **const place = __atomic_load_n(&page->listed_at, __ATOMIC_ACQUIRE);
	struct pmcyc_page_ *expected = page;

	return !place || __atomic_compare_exchange_n(place, &expected, NULL, 0, __ATOMIC_RELAXED,
						     __ATOMIC_RELAXED);
}

#endif
