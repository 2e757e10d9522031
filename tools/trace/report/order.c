// SPDX-License-Identifier: MIT
/* The order in which chunks of events are replayed. */
#include <stdlib.h>

#include "chunks.h"
#include "table.h"

struct place {
	uint64_t owner, at;
	/* The highest file offset among this chunk and the earlier chunks of its stream. */
	uint64_t due;
	uint32_t sequence;
};

static int in_stream_order(const void *a, const void *b)
{
	const struct place *x = a, *y = b;

	if (x->owner != y->owner)
		return x->owner < y->owner ? -1 : 1;
	return x->sequence != y->sequence ? (x->sequence < y->sequence ? -1 : 1) :
	       x->at < y->at		  ? -1 :
					    1;
}

static int when_due(const void *a, const void *b)
{
	const struct place *x = a, *y = b;

	return x->due == y->due ? in_stream_order(a, b) : x->due < y->due ? -1 : 1;
}

size_t chunks_in_order(struct trace_file *file, uint64_t **offsets)
{
	ARRAY(struct place) places = { 0 };

	for (chunks_rewind(file); chunk_next(file);) {
		if ((file->chunk.type == CHUNK_EVENTS || file->chunk.type == CHUNK_KEPT) &&
		    file->chunk.body_check != BODY_VOID)
			*APPEND(places) = (struct place){ file->chunk.owner, file->at, file->at,
							  file->chunk.sequence };
	}
	*offsets = zeroed(places.count, sizeof(**offsets));
	if (!places.items)
		return 0;
	qsort(places.items, places.count, sizeof(*places.items), in_stream_order);
	for (struct place *place = places.items + 1; place < places.items + places.count; place++) {
		if (place->owner == place[-1].owner && place->due < place[-1].due)
			place->due = place[-1].due;
	}
	qsort(places.items, places.count, sizeof(*places.items), when_due);
	for (size_t i = 0; i < places.count; i++)
		(*offsets)[i] = places.items[i].at;
	free(places.items);
	return places.count;
}
