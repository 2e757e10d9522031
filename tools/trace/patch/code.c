// SPDX-License-Identifier: MIT
#include "code.h"

#include <stdlib.h>

#include "arm64.h"

/* glibc 2.31 lacks these. */
#ifndef PT_GNU_PROPERTY
#define PT_GNU_PROPERTY 0x6474e553
#define GNU_PROPERTY_AARCH64_FEATURE_1_AND 0xc0000000
#define GNU_PROPERTY_AARCH64_FEATURE_1_BTI 1
#endif

bool is_one_of(const char *name, const char *const *names)
{
	while (*names && strcmp(name, *names) != 0)
		names++;
	return *names;
}

/*
 * The note's header and name take 16 bytes. Each property after them has a type, a size, and a
 * value that is padded to 8 bytes.
 */
static bool has_bti_property(const char *bytes, size_t size)
{
	uint32_t words[3];

	for (size_t at = 16; at + sizeof(words) <= size; at += 8 + ((size_t)words[1] + 7) / 8 * 8) {
		memcpy(words, bytes + at, sizeof(words));
		if (words[0] == GNU_PROPERTY_AARCH64_FEATURE_1_AND)
			return words[2] & GNU_PROPERTY_AARCH64_FEATURE_1_BTI;
	}
	return false;
}

static void read_segments(struct code *code, Elf *elf)
{
	size_t size = 0;
	const char *bytes = elf_rawfile(elf, &size);
	GElf_Phdr s;

	for (int i = 0; bytes && gelf_getphdr(elf, i, &s); i++) {
		if (s.p_offset > size || s.p_filesz > size - s.p_offset || !s.p_filesz)
			continue;
		if (s.p_type == PT_LOAD && s.p_flags & PF_X)
			*APPEND(code->segments) =
				(struct code_segment){ s.p_vaddr, s.p_filesz, bytes + s.p_offset };
		if (s.p_type == PT_INTERP && !bytes[s.p_offset + s.p_filesz - 1])
			code->interpreter = bytes + s.p_offset;
		if (s.p_type == PT_GNU_PROPERTY)
			code->wants_bti = has_bti_property(bytes + s.p_offset, s.p_filesz);
	}
}

static void read_imports(struct code *code, Elf *elf, Elf_Data *data, const GElf_Shdr *section)
{
	Elf_Scn *table = elf_getscn(elf, section->sh_link);
	Elf_Data *symbols = elf_getdata(table, NULL);
	GElf_Shdr table_head;
	GElf_Rela entry;
	GElf_Sym symbol;

	for (int i = 0; gelf_getshdr(table, &table_head) && gelf_getrela(data, i, &entry); i++) {
		const char *name = gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol) ?
					   elf_strptr(elf, table_head.sh_link, symbol.st_name) :
					   NULL;

		if (name && *name) {
			*APPEND(code->import_names) = name;
			map_set(&code->imports, entry.r_offset, 0, code->import_names.count);
		}
	}
}

static void read_sections(struct code *code, Elf *elf)
{
	size_t names = 0;
	GElf_Shdr head;
	GElf_Dyn entry;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *s = NULL; (s = elf_nextscn(elf, s)) && gelf_getshdr(s, &head);) {
		const char *name = elf_strptr(elf, names, head.sh_name) ?: "";

		/*
		 * "__managedcode" is a section of .NET programs that were compiled ahead of time.
		 */
		code->is_managed |= !strncmp(name, ".go.", 4) || !strcmp(name, "__managedcode");
		if (head.sh_type == SHT_RELA && head.sh_flags & SHF_ALLOC)
			read_imports(code, elf, elf_getdata(s, NULL), &head);
		for (int i = 0;
		     head.sh_type == SHT_DYNAMIC && gelf_getdyn(elf_getdata(s, NULL), i, &entry);
		     i++) {
			if (entry.d_tag == DT_SONAME)
				code->soname = elf_strptr(elf, head.sh_link, entry.d_un.d_val);
		}
	}
}

void code_open(struct code *code, const struct binary_file *file)
{
	static const char *const of_haskell[] = { "stg_upd_frame_info", "stg_ap_0_fast",
						  "stg_gc_noregs", "StgRun", NULL };
	GElf_Addr bias;
	Elf *elf = file->module ? dwfl_module_getelf(file->module, &bias) : NULL;
	GElf_Ehdr head;

	*code = (struct code){ .file = file };
	if (!elf || !gelf_getehdr(elf, &head))
		return;
	code->is_arm64 = head.e_machine == EM_AARCH64 && head.e_ident[EI_CLASS] == ELFCLASS64;
	code->entry = head.e_entry;
	read_segments(code, elf);
	read_sections(code, elf);
	code->is_haskell = code_imports(code, of_haskell);
	array_for_each(symbol, file->symbols)
		code->is_haskell |= is_one_of(symbol->name, of_haskell);
}

void code_close(struct code *code)
{
	free(code->segments.items);
	free(code->imports.slots);
	free(code->import_names.items);
}

bool code_read(const struct code *code, uint64_t address, uint32_t *words, size_t count)
{
	array_for_each(segment, code->segments) {
		const uint64_t offset = address - segment->address;

		if (address % 4 == 0 && offset < segment->size &&
		    4 * count <= segment->size - offset) {
			memcpy(words, segment->bytes + offset, 4 * count);
			return true;
		}
	}
	return false;
}

const char *code_import_at(const struct code *code, uint64_t address)
{
	uint32_t words[3];
	const uint64_t slot =
		code_read(code, address, words, 3) ? arm64_plt_slot(words, address) : 0;
	const uint32_t index = slot ? map_get(&code->imports, slot, 0) : 0;

	return index ? code->import_names.items[index - 1] : NULL;
}

bool code_imports(const struct code *code, const char *const *names)
{
	array_for_each(name, code->import_names) {
		if (is_one_of(*name, names))
			return true;
	}
	return false;
}
