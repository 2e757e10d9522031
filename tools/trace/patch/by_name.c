// SPDX-License-Identifier: MIT
#include "by_name.h"

#include <fnmatch.h>
#include <stdio.h>

/*
 * The globs may have alternatives, as in @(a|b). A symbol's leading underscores are removed before
 * it is matched.
 */
static const struct {
	const char *glob;
	enum refusal why;
} rules[] = {
	{ "@(setjmp|sigsetjmp|vfork|libc_vfork|getcontext|swapcontext|setcontext|clone|clone3)",
	  REFUSAL_RETURNS_TWICE },
	{ "@(execl|execle|execlp)", REFUSAL_REPLACED },
	/* glibc's thread cancellation checks whether a thread's PC is inside this function. */
	{ "syscall_cancel_arch", REFUSAL_IMMOVABLE },
	/* Pieces that a compiler has cut out of other functions. */
	{ "@(*.cold|*.cold.*|*.warm|*.eh|*.__part.*|OUTLINED_FUNCTION_*)", REFUSAL_NOT_CALLED },
	/* The veneers of GNU ld, lld and mold, and the compilers' own thunks. */
	{ "@(e843419*|erratum_8*|*_veneer|CortexA53843419_*|AArch64*Thunk_*|*$thunk*|*$plt*)",
	  REFUSAL_NOT_CALLED },
	{ "@(call_indirect_x*|llvm_slsblr_thunk_*)", REFUSAL_NOT_CALLED },
	/* These get their caller's return address in a register, or return on their own stack. */
	{ "@(mcount|fentry__|morestack*|hwasan_check_x*)", REFUSAL_READS_RETURN_ADDRESS },
	{ "caml[A-Z_]*", REFUSAL_RUNTIME }, /* OCaml */
	{ "@(Builtins_*|v8_*embedded_blob*)", REFUSAL_RUNTIME }, /* V8, as in node */
	{ "@(llint_*|vmEntryTo*)", REFUSAL_RUNTIME }, /* JavaScriptCore */
	{ "lj_@(BC|vm|ff|fff|cont)_*", REFUSAL_RUNTIME }, /* LuaJIT */
	{ "@(art_quick_*|nterp_*|ExecuteNterp*)", REFUSAL_RUNTIME }, /* Android's runtime */
	{ "@(JIT_*|Rhp*)", REFUSAL_RUNTIME }, /* .NET */
	{ "@(kDart*Instructions|Precompiled_*)", REFUSAL_RUNTIME }, /* Dart */
};

/* Code from GHC is entered by jumps, and the garbage collector's tables lie just before it. */
#define HASKELL "@(*_info|*_entry|*_slow|*_ret|*_fast|stg_*|Stg*)"

/* Whether a symbol, which may have a version after an "@", has this name. */
static bool is_symbol(const char *symbol, const char *name)
{
	const size_t length = strlen(name);

	return !strncmp(symbol, name, length) && (!symbol[length] || symbol[length] == '@');
}

bool looks_at_its_caller(const char *symbol)
{
	return symbol[0] == 'd' && (is_symbol(symbol, "dlopen") || is_symbol(symbol, "dlmopen") ||
				    is_symbol(symbol, "dlsym") || is_symbol(symbol, "dlvsym") ||
				    is_symbol(symbol, "dl_iterate_phdr"));
}

enum patch_role role_by_name(const struct code *code, const char *symbol)
{
	const char *soname = code->soname ?: "";

	/*
	 * The loader calls this function at each change, so that debuggers can put a breakpoint in
	 * it.
	 */
	if (is_symbol(symbol, "_dl_debug_state"))
		return ROLE_LOADER;
	if (is_symbol(symbol, "__cxa_begin_catch") &&
	    (code->is_running ||
	     (strncmp(soname, "libstdc++.", 10) != 0 && strncmp(soname, "libc++abi.", 10) != 0)))
		return ROLE_CATCH;
	return looks_at_its_caller(symbol) ? ROLE_RETURN_ADDRESS : ROLE_RECORD;
}

enum refusal judge_by_name(const struct code *code, const char *symbol)
{
	char name[NAME_MAX_BYTES];

	if (role_by_name(code, symbol) == ROLE_CATCH)
		return REFUSAL_WATCHED;
	symbol += strspn(symbol, "_");
	snprintf(name, sizeof(name), "%.*s", (int)strcspn(symbol, "@"), symbol);
	if (code->is_managed || (code->is_haskell && !fnmatch(HASKELL, name, FNM_EXTMATCH)))
		return REFUSAL_RUNTIME;
	for (size_t i = 0; i < sizeof(rules) / sizeof(*rules); i++) {
		if (!fnmatch(rules[i].glob, name, FNM_EXTMATCH))
			return rules[i].why;
	}
	return REFUSAL_NONE;
}
