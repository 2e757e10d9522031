// SPDX-License-Identifier: MIT
/*
 * Tracks which file is loaded at which address. Each file is described to pmcyc record once, as
 * soon as it is found, so that the trace has function names even if the program crashes.
 */
#include "objects.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/auxv.h>

#include "marks.h"
#include "next.h"

#define MAX_OBJECTS 4096
#define MAX_ID_BYTES 64

/* From glibc 2.36. An older dlinfo() fails. */
#define DLINFO_SEGMENTS 11

enum occasion {
	AT_START, /* no constructor has run yet */
	BY_LOADER, /* the loader has just mapped or unmapped files; they may not be relocated yet */
	BY_START_UP_CODE, /* from a library's start-up code, before its constructors */
	AT_EXIT
};

/* The loader's lock guards these. */
static struct object objects[MAX_OBJECTS];
static size_t object_count, last_found;
static unsigned long long loads, unloads;
static bool has_marks;

static const char *started_as; /* the program's path, before links were resolved */
static uintptr_t vdso;
static uint64_t first_image;

static void find_build_id(const struct object *object, const ElfW(Phdr) * segment, char *text)
{
	const char *at = pointer_to(object->bias + segment->p_vaddr), *end = at + segment->p_memsz;
	const size_t mask = segment->p_align == 8 ? 7 : 3;

	while (!*text && at + sizeof(ElfW(Nhdr)) <= end) {
		const ElfW(Nhdr) *note = (const void *)at;
		const char *id = at + ((sizeof(*note) + note->n_namesz + mask) & ~mask);

		at = id + ((note->n_descsz + mask) & ~mask);
		if (at > end || note->n_type != NT_GNU_BUILD_ID ||
		    note->n_namesz != sizeof(ELF_NOTE_GNU) ||
		    !text_equals((const char *)(note + 1), ELF_NOTE_GNU) ||
		    note->n_descsz > MAX_ID_BYTES)
			continue;
		for (size_t i = 0; i < 2 * (size_t)note->n_descsz; i++)
			text[i] = "0123456789abcdef"[id[i / 2] >> (i % 2 ? 0 : 4) & 15];
		text[2 * (size_t)note->n_descsz] = '\0';
	}
}

static void fill_in(struct message *message, const struct object *object)
{
	struct note *note = &message->note;
	const ElfW(Phdr) *code = NULL;
	char *path;

	note->head.module.bias = object->bias;
	note->head.module.low = UINT64_MAX;
	for_each_segment(segment, object) {
		if (segment->p_type == PT_NOTE)
			find_build_id(object, segment, note->text);
		if (segment->p_type != PT_LOAD)
			continue;
		if (note->head.module.low == UINT64_MAX)
			note->head.module.low = object->bias + segment->p_vaddr;
		note->head.module.high = object->bias + segment->p_vaddr + segment->p_memsz;
		code = !code && segment->p_flags & PF_X && segment->p_flags & PF_R ? segment : code;
	}
	if (!*note->text && code) {
		note->head.module.code_offset = code->p_offset;
		note->head.module.code_size = code->p_filesz;
		note->head.module.code_check =
			checksum(pointer_to(object->bias + code->p_vaddr), code->p_filesz);
	}
	path = note->text + text_length(note->text, (size_t)2 * MAX_ID_BYTES);
	*path++ = ' ';
	if (*object->name) {
		message_add_path(message, path, object->name);
	} else {
		const long length = system_call(SYS_readlinkat, AT_FDCWD, (long)"/proc/self/exe",
						(long)path, PATH_MAX - 1, 0, 0);

		if (length > 0)
			path[length] = '\0';
		else
			message_add_path(message, path, started_as);
	}
	text_copy(message->started_as, message->started_as + sizeof(message->started_as),
		  base_name(*object->name ? object->name : started_as));
}

static bool holds(const struct object *object, uintptr_t address)
{
	for_each_segment(segment, object) {
		if (segment->p_type == PT_LOAD &&
		    address - object->bias - segment->p_vaddr < segment->p_memsz)
			return true;
	}
	return false;
}

static watcher on_loaders_change;

static void describe(struct object *object, enum occasion occasion)
{
	const bool is_recorder = holds(object, (uintptr_t)objects);
	const bool timely = occasion == AT_START || occasion == BY_LOADER;
	const bool wants_plan = channel->patches && !is_recorder;
	struct message *message;

	object->described = true;
	recorder_path = is_recorder ? object->name : recorder_path;
	if (holds(object, vdso))
		return;
	message = message_take(
		MESSAGE_MODULE, process_image(),
		(wants_plan ? MODULE_WANTS_PLAN : 0) |
			(object->apart && look_at_hooks(object, false) ? MODULE_HOOKS_UNBOUND : 0));
	if (!message)
		return;
	message->pid = process->pid;
	/*
	 * A library without start-up code is found late, and may have made marks at any time since
	 * the previous scan. So its note is dated just after that scan.
	 */
	if (!timely)
		message->note.head.ticks = described_at + 1;
	fill_in(message, object);
	if (wants_plan)
		has_marks |= patch_object(object, message_ask(message), timely, on_loaders_change);
	else
		message_send(message);
}

/* Objects come in the same order each time, so the search begins after the last one found. */
static struct object *find_object(const struct object *seen)
{
	struct object *unused = object_count < MAX_OBJECTS ? &objects[object_count] : NULL;

	for (size_t i = 1; i <= object_count; i++) {
		struct object *object = &objects[(last_found + i) % object_count];

		unused = object->segments ? unused : object;
		if (object->segments && object->bias == seen->bias &&
		    (seen->apart || object->name_check == seen->name_check))
			return object;
	}
	object_count += unused == &objects[object_count];
	return unused;
}

/*
 * Adds an object to the table, or updates its entry. "recent" means that the object may have been
 * unloaded and loaded again since the previous scan.
 */
static void take_note_of(struct object seen, bool recent)
{
	struct object *object;

	seen.name_check = checksum(seen.name, text_length(seen.name, PATH_MAX));
	object = find_object(&seen);
	if (!object) {
		outbox_count_lost(ENFILE);
		return;
	}
	last_found = (size_t)(object - objects);
	if (object->segments && recent) {
		object->segments = seen.segments;
		object->segment_count = seen.segment_count;
		object->name = seen.name;
	}
	if (!object->segments || (recent && !is_still_patched(object))) {
		patches_free(object);
		*object = seen;
	}
	object->present = true;
}

/*
 * Lists the objects that dlmopen() has loaded. Since glibc 2.35, struct r_debug is followed by a
 * pointer to the r_debug of the next namespace.
 */
static void list_other_namespaces(const struct object *program)
{
	const struct r_debug *debug = NULL;

	for_each_segment(segment, program) {
		for (const ElfW(Dyn) *entry = pointer_to(program->bias + segment->p_vaddr);
		     segment->p_type == PT_DYNAMIC && entry->d_tag; entry++)
			debug = entry->d_tag == DT_DEBUG ? pointer_to(entry->d_un.d_ptr) : debug;
	}
	while (debug && debug->r_version >= 2 && (debug = *(struct r_debug *const *)(debug + 1))) {
		for (const struct link_map *map = debug->r_map; map; map = map->l_next) {
			struct object seen = { .bias = map->l_addr,
					       .name = map->l_name,
					       .apart = true };
			const int count = (int)call_libc((void *)dlinfo, (long)map, DLINFO_SEGMENTS,
							 (long)&seen.segments);

			seen.segment_count = (size_t)count;
			if (count > 0 && seen.segments)
				take_note_of(seen, false);
		}
	}
}

/*
 * "data" points to the number of older objects that are still to come. The loader appends new
 * objects to its list, so the objects after those are the recent ones.
 */
static int list_one(struct dl_phdr_info *info, size_t size, void *data)
{
	long *older = data;

	(void)size;
	take_note_of((struct object){ .segments = info->dlpi_phdr,
				      .segment_count = info->dlpi_phnum,
				      .bias = info->dlpi_addr,
				      .name = info->dlpi_name },
		     --*older < 0);
	return 0;
}

static int count_one(struct dl_phdr_info *info, size_t size, void *count)
{
	(void)info;
	(void)size;
	++*(long *)count;
	return 0;
}

/*
 * dl_iterate_phdr() calls other C library functions, which may be patched. Those calls must not be
 * recorded.
 */
static void mute_if_patched(bool mute)
{
	if (channel->patches && mute)
		stream_mute();
	else if (channel->patches)
		stream_unmute();
}

/*
 * A callback for dl_iterate_phdr() that does the whole scan in its first call, so that the loader's
 * lock is held throughout.
 */
static int look_at_all(struct dl_phdr_info *first, size_t size, void *data)
{
	const enum occasion occasion = *(const enum occasion *)data;
	long older = first->dlpi_subs == unloads ? LONG_MAX / 2 : -(long)(first->dlpi_adds - loads);

	(void)size;
	loads = first->dlpi_adds;
	unloads = first->dlpi_subs;
	call_libc((void *)dl_iterate_phdr, (long)count_one, (long)&older, 0);
	call_libc((void *)dl_iterate_phdr, (long)list_one, (long)&older, 0);
	list_other_namespaces(&objects[0]);

	/* Waiting for a plan can take long, and signal handlers must be recorded meanwhile. */
	mute_if_patched(false);
	for (struct object *object = objects; object < objects + object_count; object++) {
		if (!object->present) {
			patches_free(object);
			object->segments = NULL;
			continue;
		}
		object->present = false;
		if (!object->described)
			describe(object, occasion);
		if (!object->bound && !object->apart &&
		    (occasion == AT_START || occasion == BY_START_UP_CODE)) {
			has_marks |= look_at_hooks(object, true) && object->name != recorder_path;
			object->bound = true;
		}
	}
	described_at = pmcyc_tap_ticks_(&shared_taps.plan);
	mute_if_patched(true);
	return 1;
}

static void look(enum occasion occasion)
{
	own_work_begins();
	mute_if_patched(true);
	call_libc((void *)dl_iterate_phdr, (long)look_at_all, (long)&occasion, 0);
	mute_if_patched(false);
	own_work_ends();
}

static uintptr_t on_loaders_change(uintptr_t address, uintptr_t stack)
{
	(void)stack;
	look(BY_LOADER);
	return address;
}

/*
 * Each object's start-up code calls __gmon_start__, if that symbol exists, before any of its
 * constructors. The recorder uses this to learn of new objects. A wrapper for dlopen() would not
 * do, because dlopen() would then use the recorder's search path instead of the caller's.
 */
EXPORTED void at_load(void) __asm__("__gmon_start__");

__attribute__((constructor)) void at_load(void)
{
	if (process) {
		look(BY_START_UP_CODE);
		return;
	}
	/* The C library may call the program's own allocator, which may have marks. */
	stream_mute();
	process_start();
	if (process) {
		started_as = pointer_to(getauxval(AT_EXECFN)) ?: "";
		vdso = getauxval(AT_SYSINFO_EHDR);
		first_image = process_image();
		next_init();
		marks_init();
		if (channel->patches)
			stubs_init();
		look(AT_START);
	}
	stream_unmute();
	/*
	 * Set the thread up now. By its first mark, the program may be on a small stack, or may
	 * have installed a seccomp filter.
	 */
	if (has_marks) {
		outbox_populate();
		marks_start_thread();
	}
}

/*
 * Scans once more at exit, so that the trace at least has the names of a library without start-up
 * code. With --function this is not needed, because the patched loader has reported every library.
 * A forked child skips the scan, because it may have inherited the loader's lock in the locked
 * state.
 */
__attribute__((destructor)) static void at_end(void)
{
	if (process && !channel->patches && process->image == first_image)
		look(AT_EXIT);
}
