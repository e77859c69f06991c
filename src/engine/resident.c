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
free_codes(const Chunk *chunk)
{
	if (chunk->slab != NULL)
		slab_release(chunk->slab, chunk->codes, chunk->size_bytes);
	else
		device.release(chunk->codes);
}

static void
chunk_release(const Chunk *chunk)
{
	if (!ref_release(chunk->refs))
		return;
	free_codes(chunk);
	free(chunk->refs);
}

/* Waits for the device. */
bool
chunk_read(const Chunk *chunk, size_t offset_bytes, size_t size_bytes, void *to,
		   Error *err)
{
	if (chunk->slab == NULL)
		return device.copy_out(to, chunk->codes + offset_bytes, size_bytes, err);
	memcpy(to, (const char *) chunk->codes + offset_bytes, size_bytes);
	return true;
}

Segment *
segment_create(int max_chunks)
{
	Segment *segment =
		calloc(1, SEGMENT_OWN_BYTES + max_chunks * (sizeof(Chunk) + sizeof(PageSet)));

	if (segment == NULL)
		return NULL;
	atomic_init(&segment->refs, 1);
	segment->places = (SegmentPlaces *) &segment->chunks[max_chunks];
	return segment;
}

static bool
is_among(ColumnId column, const ColumnId *columns, int ncolumns)
{
	while (ncolumns > 0 && columns[ncolumns - 1] != column)
		ncolumns--;
	return ncolumns > 0;
}

/* A copy that shares the other columns' chunks, and has room for these. */
Segment *
segment_without(const Segment *segment, const ColumnId *columns, int ncolumns)
{
	Segment *copy = segment_create(segment->nchunks);

	if (copy == NULL)
		return NULL;
	copy->is_patch = segment->is_patch;
	copy->nrows = segment->nrows;
	copy->ticket = segment->ticket;
	copy->newest_writer = segment->newest_writer;
	copy->pages = segment->pages;
	*copy->places = *segment->places;
	for (int i = 0; i < segment->nchunks; i++)
	{
		if (!is_among(segment->chunks[i].column, columns, ncolumns))
			segment_share_chunk(copy, &segment->chunks[i], segment->chunks[i].pages);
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
	for (int i = 0; i < segment->nchunks; i++)
		chunk_release(&segment->chunks[i]);
	free(segment);
}

/* The segment must have its pages by now. */
static void
add_chunk(Segment *segment, Chunk chunk, const PageSet *pages)
{
	PageSet *own_pages = (PageSet *) (segment->places + 1) + segment->nchunks;

	*own_pages = *pages;
	chunk.pages = memcmp(pages, &segment->pages, sizeof(PageSet)) == 0 ? &segment->pages
																	   : own_pages;
	segment->chunks[segment->nchunks++] = chunk;
}

/* Takes over the chunk's codes, even if it fails. */
static bool
adopt_chunk(Segment *segment, Chunk chunk, const PageSet *pages, Error *err)
{
	chunk.refs = malloc(sizeof(RefCount));
	if (chunk.refs == NULL)
	{
		free_codes(&chunk);
		return error_no_memory(err);
	}
	atomic_init(chunk.refs, 1);
	add_chunk(segment, chunk, pages);
	return true;
}

/* Starts to copy a chunk to the device.  The caller has to wait for the device. */
bool
segment_upload_chunk(Segment *segment, const Chunk *description, const PageSet *pages,
					 const void *codes, Error *err)
{
	Chunk chunk = *description;

	chunk.slab = NULL;
	return device_upload(codes, chunk.size_bytes, &chunk.codes, err) &&
		   adopt_chunk(segment, chunk, pages, err);
}

static bool
download_chunk(Segment *segment, const Chunk *on_device, Error *err)
{
	Chunk chunk = *on_device;

	chunk.slab = slabs_allocate(chunk.size_bytes, &chunk.codes, err);
	return chunk.slab != NULL && adopt_chunk(segment, chunk, chunk.pages, err) &&
		   chunk_read(on_device, 0, chunk.size_bytes, (void *) chunk.codes, err);
}

/* A copy that has these columns in the other tier.  Returns a reference, or NULL. */
Segment *
segment_moved(const Segment *segment, const ColumnId *columns, int ncolumns, Tier to,
			  Error *err)
{
	Segment *copy = segment_without(segment, columns, ncolumns);
	bool	 ok = copy != NULL || error_no_memory(err);

	for (int i = 0; ok && i < ncolumns; i++)
	{
		const Chunk *chunk = segment_chunk(segment, columns[i]);

		ok = to == TIER_HOST ? download_chunk(copy, chunk, err)
							 : segment_upload_chunk(copy, chunk, chunk->pages,
													(const void *) chunk->codes, err);
	}
	if (device.wait(err) && ok)
		return copy;
	segment_release(copy);
	return NULL;
}

void
segment_share_chunk(Segment *segment, const Chunk *chunk, const PageSet *pages)
{
	ref_acquire(chunk->refs);
	add_chunk(segment, *chunk, pages);
}

/* Whether someone other than the caller holds all of its codes. */
bool
segment_is_shared(const Segment *segment)
{
	bool shared = true;

	for (int i = 0; i < segment->nchunks; i++)
		shared &= *segment->chunks[i].refs > 1;
	return shared || segment->refs > 1;
}

/* Whether any of these columns is. */
bool
segment_is_on_host(const Segment *segment, const ColumnId *columns, int ncolumns)
{
	for (int i = 0; i < segment->nchunks; i++)
	{
		if (segment->chunks[i].slab != NULL &&
			is_among(segment->chunks[i].column, columns, ncolumns))
			return true;
	}
	return false;
}

/* What keeping the segment costs, on the device and on the host. */
size_t
segment_size(const Segment *segment)
{
	size_t size_bytes;

	if (segment == NULL)
		return 0;
	size_bytes = SEGMENT_OWN_BYTES;
	for (int i = 0; i < segment->nchunks; i++)
		size_bytes += chunk_size(&segment->chunks[i]);
	return size_bytes;
}

/* The first place whose block is not below this one, or else the last. */
int
segment_search(const Segment *segment, uint32_t block)
{
	int place = 0;

	for (int count = SEGMENT_PAGES - 1; count > 0; count /= 2)
	{
		if (segment->places->blocks.of[place + (count - 1) / 2] < block)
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
		const Chunk *chunk = segment_chunk(held->segment, columns[i]);

		if (chunk == NULL)
			return (PageSet){0};
		if (chunk->pages != &held->segment->pages)
			pages = pageset_intersect(&pages, chunk->pages);
	}
	return pages;
}
