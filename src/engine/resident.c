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
segment_create(int max_chunks)
{
	Segment *segment = calloc(1, sizeof(Segment) + max_chunks * sizeof(Chunk *));

	if (segment != NULL)
		atomic_init(&segment->refs, 1);
	return segment;
}

/* The copy shares the chunks, and has room for more. */
Segment *
segment_copy(const Segment *segment, int more_chunks)
{
	Segment *copy = segment_create(segment->nchunks + more_chunks);

	if (copy == NULL)
		return NULL;
	copy->stamp = segment->stamp;
	copy->pages = segment->pages;
	copy->versions = segment->versions;
	copy->layout = segment->layout;
	for (int i = 0; i < segment->nchunks; i++)
		segment_share_chunk(copy, segment->chunks[i]);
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
	for (int i = 0; i < segment->nchunks; i++)
		chunk_release(segment->chunks[i]);
	free(segment);
}

/* Starts to copy a chunk to the device.  The caller has to wait for the device. */
bool
segment_upload_chunk(Segment *segment, const Chunk *description, const void *codes,
					 Error *err)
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
	segment->chunks[segment->nchunks++] = chunk;
	return true;
}

void
segment_share_chunk(Segment *segment, Chunk *chunk)
{
	ref_acquire(&chunk->refs);
	segment->chunks[segment->nchunks++] = chunk;
}

/* The last chunk takes the place of the dropped one. */
void
segment_drop_chunk(Segment *segment, int position)
{
	chunk_release(segment->chunks[position]);
	segment->chunks[position] = segment->chunks[--segment->nchunks];
}

/* NULL if the segment is NULL or lacks the column. */
Chunk *
segment_chunk(const Segment *segment, ColumnId column)
{
	for (int i = 0; segment != NULL && i < segment->nchunks; i++)
	{
		if (segment->chunks[i]->column == column)
			return segment->chunks[i];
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
	for (int i = 0; i < segment->nchunks; i++)
		size_bytes += sizeof(Chunk) + segment->chunks[i]->size_bytes;
	return size_bytes;
}

/* The segment's pages that have the given versions. */
PageSet
segment_unchanged(const Segment *segment, const PageVersions *versions)
{
	PageSet unchanged = {0};

	PAGESET_FOREACH(page, &segment->pages)
	{
		if (versions->of[page] != PAGE_UNVERSIONED &&
			versions->of[page] == segment->versions.of[page])
			pageset_add(&unchanged, page);
	}
	return unchanged;
}

/* Whether the segment has the same rows for each of these pages. */
bool
segment_holds(const Segment *segment, const PageSet *pages,
			  const PageVersions *versions, const RowLayout *layout)
{
	PageSet unchanged = segment_unchanged(segment, versions);

	PAGESET_FOREACH(page, pages)
	{
		if (!pageset_has(&unchanged, page) ||
			layout_page_nrows(layout, page) !=
				layout_page_nrows(&segment->layout, page))
			return false;
	}
	return true;
}
