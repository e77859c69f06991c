/*
 * resident.c
 *	  Segments whose columns are on the device.
 *
 * The functions that change a segment are for one that is not shared yet.
 */
#include "engine/resident.h"

#include <stdlib.h>

#include "device/device.h"

static void
chunk_release(Chunk *chunk)
{
	if (!ref_release(&chunk->refs))
		return;
	device.release(chunk->codes);
	free(chunk);
}

Segment *
segment_create(int max_columns)
{
	Segment *segment = calloc(1, sizeof(Segment) + max_columns * sizeof(SegmentColumn));

	if (segment != NULL)
		atomic_init(&segment->refs, 1);
	return segment;
}

/* A copy that shares the other columns' chunks. */
Segment *
segment_without(const Segment *segment, ColumnId column)
{
	Segment *copy = segment_create(segment->ncolumns);

	if (copy == NULL)
		return NULL;
	memcpy(&copy->is_patch, &segment->is_patch,
		   offsetof(Segment, ncolumns) - offsetof(Segment, is_patch));
	for (int i = 0; i < segment->ncolumns; i++)
	{
		const SegmentColumn *each = &segment->columns[i];

		if (each->chunk->column != column)
			segment_share_chunk(copy, each->chunk, &each->pages);
	}
	return copy;
}

/* This and segment_release() accept NULL. */
Segment *
segment_acquire(Segment *segment)
{
	if (segment != NULL)
		ref_acquire(&segment->refs);
	return segment;
}

void
segment_release(Segment *segment)
{
	if (segment == NULL || !ref_release(&segment->refs))
		return;
	for (int i = 0; i < segment->ncolumns; i++)
		chunk_release(segment->columns[i].chunk);
	free(segment);
}

/* Starts to copy a chunk to the device.  The caller has to wait for the device. */
bool
segment_upload_chunk(Segment *segment, const Chunk *description, const PageSet *pages,
					 const void *codes, Error *err)
{
	Chunk *chunk = malloc(sizeof(Chunk));

	if (chunk == NULL)
		return error_no_memory(err);
	*chunk = *description;
	atomic_init(&chunk->refs, 1);
	if (!device_upload(codes, chunk->size_bytes, &chunk->codes, err))
	{
		free(chunk);
		return false;
	}
	segment->columns[segment->ncolumns++] = (SegmentColumn){chunk, *pages};
	return true;
}

void
segment_share_chunk(Segment *segment, Chunk *chunk, const PageSet *pages)
{
	ref_acquire(&chunk->refs);
	segment->columns[segment->ncolumns++] = (SegmentColumn){chunk, *pages};
}

/* NULL if the segment is NULL or lacks the column. */
const SegmentColumn *
segment_column(const Segment *segment, ColumnId column)
{
	for (int i = 0; segment != NULL && i < segment->ncolumns; i++)
	{
		if (segment->columns[i].chunk->column == column)
			return &segment->columns[i];
	}
	return NULL;
}

/* What keeping the segment costs, on the device and on the host. */
size_t
segment_size(const Segment *segment)
{
	size_t size_bytes;

	if (segment == NULL)
		return 0;
	size_bytes = sizeof(Segment);
	for (int i = 0; i < segment->ncolumns; i++)
		size_bytes += chunk_size(segment->columns[i].chunk);
	return size_bytes;
}

/* The first place whose block is not below this one, or else the last. */
int
segment_search(const Segment *segment, uint32_t block)
{
	int place = 0;

	for (int count = SEGMENT_PAGES - 1; count > 0; count /= 2)
	{
		if (segment->blocks.of[place + (count - 1) / 2] < block)
			place += (count + 1) / 2;
	}
	return place;
}

/* The current pages that have all of these columns. */
PageSet
held_pages(const Held *held, const ColumnId *columns, int ncolumns)
{
	PageSet pages = held->current;

	for (int i = 0; i < ncolumns; i++)
	{
		const SegmentColumn *column = segment_column(held->segment, columns[i]);

		if (column == NULL)
			return (PageSet){0};
		pages = pageset_intersect(&pages, &column->pages);
	}
	return pages;
}
