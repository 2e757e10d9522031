// SPDX-License-Identifier: MIT
#include "collector.h"

#include <sched.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "lib/base/launch.h"
#include "lib/base/now.h"
#include "lib/machine/machine.h"

/* The channel is emptied at least this often, so a report during the recording is up to date. */
#define ROUND_NS (400 * NS_PER_MS)

/*
 * Resolves the symbolic links in the path of a module note, in place. "openable" gets a path by
 * which the collector can open the file.
 */
static void resolve_path(struct message *message, char openable[2 * PATH_MAX])
{
	static const char own[] = "/proc/self/";
	char *path = strchr(message->note.text, ' '), resolved[PATH_MAX];

	*openable = '\0';
	if (!path++)
		return;
	if (!strncmp(path, own, strlen(own)))
		snprintf(openable, 2 * PATH_MAX, "/proc/%u/%s", message->pid, path + strlen(own));
	else
		snprintf(openable, 2 * PATH_MAX, "%s", path);
	if (realpath(openable, resolved)) {
		snprintf(path, (size_t)(message->note.text + NOTE_MAX_TEXT - path), "%s", resolved);
		snprintf(openable, 2 * PATH_MAX, "%s", resolved);
	} else if (strncmp(path, own, strlen(own)) != 0) {
		/* The process may have another root directory, as in a container. */
		snprintf(openable, 2 * PATH_MAX, "/proc/%u/root%s", message->pid, path);
	}
}

static uint32_t take_module(struct collector *collector, struct message *message)
{
	char path[2 * PATH_MAX];
	uint32_t answer = NO_PLAN;

	resolve_path(message, path);
	streams_add_note(&collector->streams, CHUNK_MODULE, message);
	if (message->detail & MODULE_HOOKS_UNBOUND)
		gaps_add(
			&collector->gaps, GAP_LIBRARY,
			"dlmopen() loaded it into a namespace from which its marks cannot reach the recorder",
			"%s", path);
	if (!(message->detail & MODULE_WANTS_PLAN))
		return 0;
	__atomic_store_n(&collector->planning, true, __ATOMIC_RELAXED);
	if (collector->patcher && *path)
		answer = collector->patcher->plan(collector->patcher->context, message, path);
	__atomic_store_n(&collector->planning, false, __ATOMIC_RELAXED);
	return answer;
}

static uint32_t take_message(void *context, struct message *message)
{
	struct collector *collector = context;
	uint32_t answer = 0;

	switch (message->kind) {
	case MESSAGE_IMAGE:
		collector->was_loaded = true;
		streams_take_image(&collector->streams, message);
		break;
	case MESSAGE_MODULE:
		answer = take_module(collector, message);
		break;
	case MESSAGE_NAME:
		streams_add_note(&collector->streams, CHUNK_NAME, message);
		break;
	case MESSAGE_STREAM_START:
	case MESSAGE_THREAD:
	case MESSAGE_STREAM_END:
		streams_take(&collector->streams, message);
		break;
	case MESSAGE_NO_COUNTER:
		gaps_add(
			&collector->gaps, GAP_CYCLES,
			"they use the source timer, because their perf counters could not be opened, or would take too many descriptors or mappings; load the module",
			"the exact cycles of some threads of %s", message->note.text);
		break;
	case MESSAGE_NO_EVENTS:
		gaps_add(
			&collector->gaps, GAP_CYCLES,
			"the process may not open perf events, or opening them in each thread would take too many descriptors or mappings; add :u to the events' names, lower kernel.perf_event_paranoid, or count fewer events",
			"the events of some threads of %s", message->note.text);
		break;
	case MESSAGE_REFUSED:
		if (collector->patcher)
			collector->patcher->refused(collector->patcher->context, message->owner,
						    message->detail);
		break;
	default:
		break;
	}
	if (collector->watch.root)
		watch_take(&collector->watch, message);
	return answer;
}

static void write_gaps_and_header(struct collector *collector)
{
	const uint64_t lost = __atomic_load_n(&collector->channel->lost, __ATOMIC_RELAXED);
	struct trace_header *header = &collector->sink.header;
	struct note note = { 0 };

	for (; collector->gaps_written < collector->gaps.all.count; collector->gaps_written++) {
		const struct gap_note *gap = &collector->gaps.all.items[collector->gaps_written];

		note.head.gap.kind = gap->kind;
		snprintf(note.text, sizeof(note.text), "%s\n%s", gap->reason, gap->name);
		sink_add_lasting(&collector->sink, CHUNK_GAP, &note);
	}
	header->gaps = collector->gaps.count;
	header->last_id = __atomic_load_n(&collector->channel->last_id, __ATOMIC_RELAXED);
	header->lost += lost - collector->lost;
	header->error = header->error				?:
				(uint32_t)collector->sink.error ?:
								  collector->channel->error;
	collector->lost = lost;
	sink_write_header(&collector->sink);
}

/*
 * Writes the command's note, which pairs the ticks with the wall-clock time. This is done at the
 * start and again at the end, because the two clocks run at slightly different rates.
 */
static void write_command(struct collector *collector)
{
	collector->command.head.ticks = pmcyc_tap_ticks_(&collector->channel->plan);
	collector->command.head.command.wall_ns = clock_ns(CLOCK_REALTIME);
	sink_add_lasting(&collector->sink, CHUNK_COMMAND, &collector->command);
}

/*
 * The messages are read twice. The first read finds the new streams. The second gets the notes that
 * are needed by the events which were found in between.
 */
static void empty_channel(struct collector *collector, bool last)
{
	struct channel *channel = collector->channel;

	inbox_read_messages(channel, take_message, collector);
	collector->watch.any_left = last && collector->ending != ENDING_ALL_EXITED;
	if (collector->watch.root && watch_look(&collector->watch, last))
		streams_find_absent(&collector->streams, &collector->watch.inner_pids);
	streams_find_events(&collector->streams);
	inbox_read_messages(channel, take_message, collector);
	streams_read_events(&collector->streams, last);
	watch_judge(&collector->watch, last);
	collector->next_round_ns = collector->after_round(collector->context, collector, last);
	if (last)
		write_command(collector);
	if (collector->streams.filter && last)
		filter_end(collector->streams.filter);
	else if (collector->streams.filter && filter_flush(collector->streams.filter))
		memset(channel->announced, 0, sizeof(channel->announced));
	collector->sink.header.finished = last && collector->ending != ENDING_KILLED;
	write_gaps_and_header(collector);
}

static void *run(void *data)
{
	struct collector *collector = data;
	cpu_set_t cpus;

	/*
	 * If there are several CPUs, the collector should not preempt the command when it wakes,
	 * and SCHED_BATCH prevents that. With only one CPU, it is best to preempt at once: the
	 * thread that woke the collector is then inside the recorder, so no call is charged for the
	 * delay.
	 */
	if (!sched_getaffinity(0, sizeof(cpus), &cpus) && CPU_COUNT(&cpus) > 1)
		sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
	for (bool last = false; !last;) {
		inbox_wait(collector->channel, MIN(collector->next_round_ns, ROUND_NS));
		last = __atomic_load_n(&collector->ending, __ATOMIC_SEQ_CST);
		empty_channel(collector, last);
	}
	sink_free(&collector->sink);
	return NULL;
}

static void set_command(struct note *note, char *const *command)
{
	for (size_t used = 0; *command && used < NAME_MAX_BYTES; command++)
		used += (size_t)snprintf(note->text + used, NAME_MAX_BYTES, "%s%s", used ? " " : "",
					 *command);
}

int collector_prepare(struct collector *collector, const struct recording *recording)
{
	char path[PATH_MAX], resolved[PATH_MAX];
	struct note machine = { 0 };
	struct stat namespace;

	collector->channel = collector->streams.channel = recording->channel;
	collector->channel->patches = recording->patcher != NULL;
	collector->channel->asleep = 1;
	collector->patcher = recording->patcher;
	collector->streams.sink = &collector->sink;
	collector->watch.gaps = &collector->gaps;
	collector->watch.root = recording->root;
	collector->streams.swept_at = now_ns();
	watch_start(&collector->watch);
	collector->watch.found_unknown =
		recording->patcher ? recording->patcher->found_unknown : NULL;
	collector->watch.context = recording->patcher ? recording->patcher->context : NULL;
	collector->streams.pid_namespace =
		stat("/proc/self/ns/pid", &namespace) ? 0 : namespace.st_ino;
	collector->after_round = recording->after_round;
	collector->context = recording->context;
	if (recording->filter)
		collector->streams.filter = filter_start(recording->filter, &collector->sink,
							 recording->fd, &recording->header);
	else
		sink_start(&collector->sink, recording->fd, &recording->header, 0, 0, NULL);
	set_command(&collector->command, recording->command);
	write_command(collector);
	snprintf(machine.text, sizeof(machine.text), "%s", machine_name().text);
	sink_add_lasting(&collector->sink, CHUNK_MACHINE, &machine);
	if (recording->header.event_count)
		sink_add_lasting(&collector->sink, CHUNK_COUNTED, recording->counted);
	if (recording->root && launch_find(recording->command[0], path) && launch_obstacle(path) &&
	    realpath(path, resolved))
		gaps_add(&collector->gaps, GAP_PROCESS, launch_obstacle(path), "%s", resolved);
	sink_write_header(&collector->sink);
	return -collector->sink.error;
}

int collector_start(struct collector *collector)
{
	return -pthread_create(&collector->thread, NULL, run, collector);
}

void collector_pulse(struct collector *collector)
{
	if (__atomic_load_n(&collector->planning, __ATOMIC_RELAXED))
		inbox_show_progress(collector->channel);
}

bool collector_end(struct collector *collector, enum ending ending, uint64_t ns)
{
	const uint64_t until = clock_ns(CLOCK_REALTIME) + ns;
	const struct timespec deadline = { (time_t)(until / NS_PER_S), (long)(until % NS_PER_S) };

	__atomic_store_n(&collector->channel->ended, 1, __ATOMIC_SEQ_CST);
	__atomic_store_n(&collector->ending, ending, __ATOMIC_SEQ_CST);
	inbox_wake(collector->channel);
	return !pthread_timedjoin_np(collector->thread, NULL, &deadline);
}
