// SPDX-License-Identifier: MIT
/* Replaying a whole trace: each chunk goes to the stream that it belongs to. */
#include <stdlib.h>

#include "kept.h"

struct replayed_thread {
	struct stream *stream;
	uint32_t sequence; /* the sequence number of the chunk that should come next */
};

static void take_chunk(struct replay *replay, struct player *player, struct replayed_thread *thread,
		       struct trace_file *file)
{
	const size_t size = chunk_load(file);
	const bool follows = file->chunk.sequence == thread->sequence;
	bool whole = size;

	/* In format 3, a killed process can leave both a chunk and its copy. Skip the second. */
	if (file->chunk.sequence + 1 == thread->sequence)
		return;
	if (whole && file->chunk.type == CHUNK_KEPT) {
		whole = kept_replay(replay, player_stack(thread->stream), file->body, size,
				    follows);
	} else if (whole) {
		if (!follows)
			player_skip(player, thread->stream);
		whole = player_feed(player, thread->stream, file->body,
				    size / sizeof(struct event));
	}
	thread->sequence = whole ? file->chunk.sequence + 1 : UINT32_MAX;
	replay->bad_chunks += !whole;
}

void replay_run(struct replay *replay, struct trace_file *file)
{
	struct player *player = player_start(replay, &file->header);
	struct processes *processes = replay->processes;
	ARRAY(struct replayed_thread) threads = { 0 };
	uint64_t *places;
	const size_t count = chunks_in_order(file, &places);

	for (size_t i = 0; i < count; i++) {
		const uint32_t index =
			chunk_at(file, places[i]) ? thread_index(processes, file->chunk.owner) : 0;

		while (threads.count <= index)
			(void)APPEND(threads);
		if (index && !threads.items[index].stream) {
			struct stack *stack =
				player_stack(threads.items[index].stream = player_open(player));

			stack->thread = index;
			stack->began_in_calls =
				processes->images.items[processes->threads.items[index].image]
					.began_in_calls;
		}
		if (index)
			take_chunk(replay, player, &threads.items[index], file);
		if (replay->progress)
			replay->progress((double)i / (double)count);
	}
	array_for_each(thread, threads) {
		if (thread->stream)
			player_close(player, thread->stream);
	}
	free(threads.items);
	free(places);
	player_end(player);
}
