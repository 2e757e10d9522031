// SPDX-License-Identifier: MIT
/*
 * Binds an object's references to the -finstrument-functions hooks as soon as the object is loaded.
 * If this were left to the dynamic loader, the time for lazy binding would be charged to the first
 * call. Also, an object that was opened with RTLD_DEEPBIND would get the C library's hooks, which
 * do nothing.
 */
#include "objects.h"

#include <sys/auxv.h>

#if defined(__aarch64__) && defined(__LP64__)
#define JUMP_SLOT R_AARCH64_JUMP_SLOT
#define GLOBAL_DATA R_AARCH64_GLOB_DAT
#elif defined(__x86_64__) && defined(__LP64__)
#define JUMP_SLOT R_X86_64_JUMP_SLOT
#define GLOBAL_DATA R_X86_64_GLOB_DAT
#endif

#ifdef JUMP_SLOT

/*
 * The addresses of the hooks, as the loader has resolved them for the recorder. They are the
 * recorder's own hooks, unless the program defines its own.
 */
EXPORTED extern const char bound_entry[] __asm__("__cyg_profile_func_enter");
EXPORTED extern const char bound_return[] __asm__("__cyg_profile_func_exit");

struct dynamic {
	uintptr_t bias, sealed_from, sealed_to; /* sealed: the read-only RELRO range */
	uintptr_t tags[DT_JMPREL + 1];
};

/*
 * Returns the table that an entry of the dynamic section points to. glibc has already added the
 * load bias to those entries, except in the vDSO. musl never adds it.
 */
static const void *table(const struct dynamic *object, int tag)
{
	const uintptr_t value = object->tags[tag];

	return pointer_to(value < object->bias ? value + object->bias : value);
}

static void set_slot(const struct dynamic *object, uintptr_t address, const void *hook)
{
	const long size = call_libc((void *)getauxval, AT_PAGESZ, 0, 0),
		   page = (long)address & -size;
	const void **slot = pointer_to(address);
	const bool sealed =
		address >= object->sealed_from && address < (object->sealed_to & -(uintptr_t)size);

	if (*slot == hook ||
	    (sealed && system_call(SYS_mprotect, page, size, PROT_READ | PROT_WRITE, 0, 0, 0)))
		return;
	*slot = hook;
	if (sealed)
		system_call(SYS_mprotect, page, size, PROT_READ, 0, 0, 0);
}

static bool look_in(const struct dynamic *object, int tag, int size_tag, bool bind)
{
	const ElfW(Rela) *entries = table(object, tag);
	bool found = false;

	for (size_t i = 0; object->tags[tag] && i < object->tags[size_tag] / sizeof(*entries);
	     i++) {
		const ElfW(Sym) *symbol = (const ElfW(Sym) *)table(object, DT_SYMTAB) +
					  ELF64_R_SYM(entries[i].r_info);
		const uint64_t type = ELF64_R_TYPE(entries[i].r_info);
		const char *name, *hook;

		if ((type != JUMP_SLOT && type != GLOBAL_DATA) || symbol->st_shndx != SHN_UNDEF ||
		    symbol->st_value)
			continue;
		name = (const char *)table(object, DT_STRTAB) + symbol->st_name;
		hook = text_equals(name, "__cyg_profile_func_enter") ? bound_entry :
		       text_equals(name, "__cyg_profile_func_exit")  ? bound_return :
								       NULL;
		found |= hook || text_equals(name, "pmcyc_recorder_mark_");
		if (hook && bind)
			set_slot(object, object->bias + entries[i].r_offset, hook);
	}
	return found;
}

bool look_at_hooks(const struct object *object, bool bind)
{
	struct dynamic dynamic = { .bias = object->bias };
	bool found;

	for_each_segment(segment, object) {
		const uintptr_t start = object->bias + segment->p_vaddr;

		if (segment->p_type == PT_GNU_RELRO) {
			dynamic.sealed_from = start;
			dynamic.sealed_to = start + segment->p_memsz;
		}
		for (const ElfW(Dyn) *entry = pointer_to(start);
		     segment->p_type == PT_DYNAMIC && entry->d_tag; entry++) {
			if ((uint64_t)entry->d_tag <= DT_JMPREL)
				dynamic.tags[entry->d_tag] = entry->d_un.d_val;
		}
	}
	found = look_in(&dynamic, DT_JMPREL, DT_PLTRELSZ, bind);
	return look_in(&dynamic, DT_RELA, DT_RELASZ, bind) || found;
}

#else

bool look_at_hooks(const struct object *object, bool bind)
{
	(void)object;
	(void)bind;
	return false;
}

#endif
