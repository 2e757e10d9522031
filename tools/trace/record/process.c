// SPDX-License-Identifier: MIT
#include "process.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

/*
 * The recorder's descriptors start at this number. A program is unlikely to close one that is so
 * high and then reuse its number.
 */
#define LOWEST_DESCRIPTOR 700

/* The recorder takes at most 1 in this many of the descriptors that the process may have. */
#define DESCRIPTOR_SHARE 32

struct process *process;
struct pmcyc_tap_shared_ shared_taps;
uint64_t described_at;
char channel_name[40];

static char name[NAME_MAX + 1];
static uint64_t last_image;
static uint32_t holders[HOLDINGS], most_holders[HOLDINGS];

/* glibc's loader keeps the address of argc here. The arguments and the environment follow it. */
EXPORTED extern long *initial_stack __asm__("__libc_stack_end") __attribute__((weak));

const char *variable_in(char *const *environment, const char *assignment)
{
	for (; environment && *environment; environment++) {
		if (text_after(*environment, assignment))
			return text_after(*environment, assignment);
	}
	return NULL;
}

const char *process_name(void)
{
	return name;
}

/* How many threads fit into the limits, if each holds this many descriptors and mappings. */
static uint32_t threads_that_fit(uint32_t descriptors, uint32_t mappings)
{
	const uint32_t by_mappings = mappings ? MOST_MAPPINGS / mappings : UINT32_MAX;
	struct rlimit limit = { 0 };
	rlim_t by_descriptors;

	getrlimit(RLIMIT_NOFILE, &limit);
	by_descriptors = descriptors ? limit.rlim_cur / DESCRIPTOR_SHARE / descriptors : UINT32_MAX;
	return by_descriptors < by_mappings ? (uint32_t)by_descriptors : by_mappings;
}

static void set_most_holders(const struct pmcyc_tap_plan_ *plan,
			     const struct pmcyc_tap_events_plan_ *events)
{
	uint32_t descriptors = 0, mappings = 1;

	for (uint32_t g = 0; g < events->group_count && g < PMCYC_TAP_GROUPS_; g++) {
		descriptors += events->groups[g].by_call != 0;
		mappings += events->groups[g].count;
	}
	most_holders[HOLDS_EVENTS] = threads_that_fit(descriptors, mappings);
	most_holders[HOLDS_TAP] =
		threads_that_fit(pmcyc_tap_descriptors_(plan), pmcyc_tap_mappings_(plan));
}

static struct process *map_process(void)
{
	struct process *fresh = map_memory(0, sizeof(*fresh));

	return fresh && !system_call(SYS_madvise, (long)fresh, sizeof(*fresh), MADV_WIPEONFORK, 0,
				     0, 0) ?
		       fresh :
		       NULL;
}

static void take_plan(void)
{
	shared_taps.plan = channel->plan;
	shared_taps.lowest_fd = LOWEST_DESCRIPTOR;
	set_most_holders(&shared_taps.plan, &channel->events);
}

void process_start(void)
{
	/*
	 * A library with no dependencies can be initialised before the C library has set "environ".
	 * The environment is then read from the initial stack.
	 */
	const bool early = !environ && &initial_stack && initial_stack;
	char *const *arguments = early ? (char **)initial_stack + 1 : NULL;
	const char *value =
		variable_in(early ? arguments + *initial_stack + 1 : environ, CHANNEL_VARIABLE "=");
	static bool tried;
	struct process *fresh;

	if (tried || !value || getauxval(AT_SECURE))
		return;
	tried = true;
	text_copy(channel_name, channel_name + sizeof(channel_name), value);
	text_copy(name, name + sizeof(name),
		  early ? base_name(*arguments ?: "") : program_invocation_short_name);
	fresh = map_process();
	if (!fresh)
		return;
	outbox_open(value);
	if (!channel)
		return;
	bare_init();
	take_plan();
	process = fresh;
	process_image();
}

/* The link reads "pid:[INODE]". Returns 0 if it cannot be read. */
static uint64_t pid_namespace(void)
{
	char link[32] = "";
	uint64_t inode = 0;

	system_call(SYS_readlinkat, AT_FDCWD, (long)"/proc/self/ns/pid", (long)link,
		    sizeof(link) - 1, 0, 0);
	for (const char *digit = text_after(link, "pid:["); digit && *digit >= '0' && *digit <= '9';
	     digit++)
		inode = 10 * inode + (uint64_t)(*digit - '0');
	return inode;
}

static void find_ids(void)
{
	process->pid = (uint32_t)system_call(SYS_getpid, 0, 0, 0, 0, 0, 0);
	process->pid_namespace = pid_namespace();
}

int process_adopt(const char *program, uint64_t image)
{
	if (!process) {
		bare_init();
		process = map_process();
	}
	if (!process)
		return -ENOMEM;
	text_copy(name, name + sizeof(name), program);
	take_plan();
	find_ids();
	process->first_image = process->first_image ?: image;
	last_image = image;
	__atomic_store_n(&process->image, image, __ATOMIC_RELEASE);
	return 0;
}

void process_stop_quick_reads(void)
{
	for (size_t i = 0; i <= MAX_STREAMS; i++) {
		uintptr_t owner = __atomic_load_n(&process->owners[i], __ATOMIC_SEQ_CST);

		if (owner)
			__atomic_compare_exchange_n(&process->owners[i], &owner, 1, false,
						    __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
	}
}

uint64_t process_image(void)
{
	uint64_t known = __atomic_load_n(&process->image, __ATOMIC_ACQUIRE), fresh;
	struct message *message;

	if (known)
		return known;
	find_ids();
	fresh = process_new_id();
	__atomic_compare_exchange_n(&process->first_image, &(uint64_t){ 0 }, fresh, false,
				    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
	if (!__atomic_compare_exchange_n(&process->image, &known, fresh, false, __ATOMIC_ACQ_REL,
					 __ATOMIC_ACQUIRE))
		return known;
	message = message_take(MESSAGE_IMAGE, fresh, process->pid_namespace);
	if (message) {
		message->pid = process->pid;
		message->note.head.ticks = described_at ?: message->note.head.ticks;
		message->note.head.image.parent = last_image;
		text_copy(message->note.text, message->note.text + NAME_MAX_BYTES, name);
		message_send(message);
	}
	last_image = fresh;
	return fresh;
}

bool holder_take(enum holding what)
{
	if (__atomic_add_fetch(&holders[what], 1, __ATOMIC_RELAXED) <= most_holders[what])
		return true;
	holder_give_back(what);
	return false;
}

void holder_give_back(enum holding what)
{
	__atomic_sub_fetch(&holders[what], 1, __ATOMIC_RELAXED);
}
