// SPDX-License-Identifier: MIT
/*
 * Binding an object's calls of the compiler's hooks when it is loaded. Left to the
 * loader, the first call would be charged with that, and an object that was opened
 * with RTLD_DEEPBIND would get the C library's hooks, which do nothing.
 */
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include "process.h"

#if defined(__aarch64__) && defined(__LP64__)
#define JUMP_SLOT R_AARCH64_JUMP_SLOT
#define GLOBAL_DATA R_AARCH64_GLOB_DAT
#elif defined(__x86_64__) && defined(__LP64__)
#define JUMP_SLOT R_X86_64_JUMP_SLOT
#define GLOBAL_DATA R_X86_64_GLOB_DAT
#endif

#ifdef JUMP_SLOT

/* As the loader has bound them for us: ours, unless the program has its own. */
EXPORTED extern const char bound_entry[] __asm__("__cyg_profile_func_enter");
EXPORTED extern const char bound_return[] __asm__("__cyg_profile_func_exit");

struct object {
	uintptr_t bias, sealed_from, sealed_to; /* the part that the loader has made read-only */
	uintptr_t tags[DT_JMPREL + 1];
};

/* glibc adds the bias to these, except in the vDSO. musl never does. */
static const void *table(const struct object *object, int tag)
{
	const uintptr_t value = object->tags[tag];

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (const void *)(value < object->bias ? value + object->bias : value);
}

static void set_slot(const struct object *object, uintptr_t address, const void *hook)
{
	const uintptr_t size = (uintptr_t)getpagesize();
	const void **slot = (const void **)address; /* NOLINT(performance-no-int-to-ptr) */
	void *page = (char *)slot - address % size;
	const bool sealed =
		address >= object->sealed_from && address < object->sealed_to / size * size;

	if (*slot == hook || (sealed && mprotect(page, size, PROT_READ | PROT_WRITE)))
		return;
	*slot = hook;
	if (sealed)
		mprotect(page, size, PROT_READ);
}

static void bind_in(const struct object *object, int tag, int size_tag)
{
	const ElfW(Rela) *entries = table(object, tag);

	for (size_t i = 0; object->tags[tag] && i < object->tags[size_tag] / sizeof(*entries);
	     i++) {
		const ElfW(Sym) *symbol = (const ElfW(Sym) *)table(object, DT_SYMTAB) +
					  ELF64_R_SYM(entries[i].r_info);
		const uint64_t type = ELF64_R_TYPE(entries[i].r_info);
		const char *name;

		if ((type != JUMP_SLOT && type != GLOBAL_DATA) || symbol->st_shndx != SHN_UNDEF ||
		    symbol->st_value)
			continue;
		name = (const char *)table(object, DT_STRTAB) + symbol->st_name;
		if (!strcmp(name, "__cyg_profile_func_enter"))
			set_slot(object, object->bias + entries[i].r_offset, bound_entry);
		else if (!strcmp(name, "__cyg_profile_func_exit"))
			set_slot(object, object->bias + entries[i].r_offset, bound_return);
	}
}

void bind_hooks(const struct dl_phdr_info *info)
{
	struct object object = { .bias = info->dlpi_addr };

	for (const ElfW(Phdr) *segment = info->dlpi_phdr;
	     segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
		const uintptr_t start = object.bias + segment->p_vaddr;

		if (segment->p_type == PT_GNU_RELRO) {
			object.sealed_from = start;
			object.sealed_to = start + segment->p_memsz;
		}
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		for (const ElfW(Dyn) *entry = (const void *)start;
		     segment->p_type == PT_DYNAMIC && entry->d_tag; entry++) {
			if ((uint64_t)entry->d_tag <= DT_JMPREL)
				object.tags[entry->d_tag] = entry->d_un.d_val;
		}
	}
	bind_in(&object, DT_JMPREL, DT_PLTRELSZ);
	bind_in(&object, DT_RELA, DT_RELASZ);
}

#else

void bind_hooks(const struct dl_phdr_info *info)
{
	(void)info;
}

#endif
