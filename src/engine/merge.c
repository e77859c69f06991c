/*
 * merge.c
 *	  Making one base of the current pages of several segments.
 *
 * Current copies of a page have the same rows, so each column takes a page from any
 * source that has it, and goes without if none does.  A chunk that already has the new
 * layout is shared.  The others are put together on the host; the table is not read.
 */
#include "engine/merge.h"

#include <stdlib.h>

#include "device/device.h"
#include "engine/codes.h"

/* What one source gives to one column. */
typedef struct Share
{
	const Segment *segment;
	const Chunk	  *chunk;
	PageSet		   places;
	uint32_t	   first_row;
	char		  *codes; /* from that row on, on the host */
} Share;

static int
page_of(const Segment *source, int place)
{
	return (int) (source->places->blocks.of[place] % SEGMENT_PAGES);
}

static void
lay_out(Segment *merged, const MergeOrder *order)
{
	uint32_t *first_row = merged->places->layout.first_row;

	segment_blocks(order->number, &merged->places->blocks);
	for (const Held *held = order->sources; held < order->sources + order->nsources;
		 held++)
	{
		const Segment *source = held->segment;

		merged->ticket = op_greater(uint64_t, merged->ticket, source->ticket);
		PAGESET_FOREACH(place, &held->current)
		{
			int page = page_of(source, place);

			if (pageset_has(&merged->pages, page))
				continue;
			pageset_add(&merged->pages, page);
			first_row[page + 1] = layout_page_nrows(&source->places->layout, place);
			merged->places->writers.of[page] = source->places->writers.of[place];
			merged->newest_writer = op_greater(uint64_t, merged->newest_writer,
											   source->places->writers.of[place]);
		}
	}
	layout_sum_up(&merged->places->layout);
	merged->nrows = layout_nrows(&merged->places->layout);
}

/* Returns the number of sources that have anything to give. */
static int
share_out(const Segment *merged, const MergeOrder *order, ColumnId column,
		  Share *shares, PageSet *pages)
{
	int count = 0;

	for (const Held *held = order->sources; held < order->sources + order->nsources;
		 held++)
	{
		PageSet offered = held_pages(held, &column, 1);
		Share	share = {.segment = held->segment};

		PAGESET_FOREACH(place, &offered)
		{
			int page = page_of(share.segment, place);

			/* Copies differ only by a change that is about to strike them all out. */
			if (pageset_has(pages, page) ||
				layout_page_nrows(&share.segment->places->layout, place) !=
					layout_page_nrows(&merged->places->layout, page))
				continue;
			pageset_add(pages, page);
			pageset_add(&share.places, place);
		}
		if (pageset_is_empty(&share.places))
			continue;
		share.chunk = segment_chunk(share.segment, column);
		shares[count++] = share;
	}
	return count;
}

static bool
fetch_codes(Share *share, Error *err)
{
	const uint32_t *first_row = share->segment->places->layout.first_row;
	size_t			width = share->chunk->width;
	size_t			size_bytes = 0;

	share->first_row = first_row[pageset_next(&share->places, 0)];
	PAGESET_FOREACH(place, &share->places)
	{
		size_bytes = (first_row[place + 1] - share->first_row) * width;
	}
	share->codes = malloc(size_bytes + 1);
	if (share->codes == NULL)
		return error_no_memory(err);
	return size_bytes == 0 || chunk_read(share->chunk, share->first_row * width,
										 size_bytes, share->codes, err);
}

static Codes
page_codes(const Share *share, int place)
{
	const RowLayout *layout = &share->segment->places->layout;
	int				 width = share->chunk->width;

	return (Codes){
		share->codes + (size_t) (layout->first_row[place] - share->first_row) * width,
		layout_page_nrows(layout, place), width, summary_base(&share->chunk->summary)};
}

/* A patch's own summary is of other ranges too, and would spoil the skipping. */
static void
summarize(const Share *share, Summary *summary)
{
	if (!share->segment->is_patch)
	{
		summary_merge(summary, &share->chunk->summary);
		return;
	}
	PAGESET_FOREACH(place, &share->places)
	{
		Codes codes = page_codes(share, place);

		codes_summarize(&codes, summary);
	}
}

static void
place_codes(const Share *share, const Segment *merged, const Chunk *chunk, char *codes)
{
	PAGESET_FOREACH(place, &share->places)
	{
		size_t row = merged->places->layout.first_row[page_of(share->segment, place)];
		Codes  from = page_codes(share, place);

		codes_copy(&from, codes + row * chunk->width, chunk->width,
				   summary_base(&chunk->summary));
	}
}

static bool
build_chunk(Segment *merged, const MergedColumn *column, Share *shares, int nshares,
			const PageSet *pages, Error *err)
{
	Chunk chunk = {.column = column->id, .summary = SUMMARY_EMPTY};
	char *codes;
	bool  ok;

	for (int i = 0; i < nshares; i++)
	{
		if (!fetch_codes(&shares[i], err))
			return false;
		summarize(&shares[i], &chunk.summary);
	}
	chunk.width = op_greater(int, summary_width(&chunk.summary), column->min_width);
	chunk.size_bytes = codes_size(merged->nrows, chunk.width);
	codes = calloc(chunk.size_bytes + 1, 1);
	if (codes == NULL)
		return error_no_memory(err);
	for (int i = 0; i < nshares; i++)
		place_codes(&shares[i], merged, &chunk, codes);

	ok = segment_upload_chunk(merged, &chunk, pages, codes, err) && device.wait(err);
	free(codes);
	return ok;
}

static bool
merge_column(Segment *merged, const MergeOrder *order, const MergedColumn *column,
			 Share *shares, Error *err)
{
	PageSet pages = {0};
	int		nshares = share_out(merged, order, column->id, shares, &pages);
	bool	ok = true;

	if (nshares == 1 && !shares->segment->is_patch &&
		memcmp(&shares->segment->places->layout, &merged->places->layout,
			   sizeof(RowLayout)) == 0)
		segment_share_chunk(merged, shares->chunk, &pages);
	else if (nshares > 0)
		ok = build_chunk(merged, column, shares, nshares, &pages, err);
	for (int i = 0; i < nshares; i++)
		free(shares[i].codes);
	return ok;
}

/* Returns a reference, or NULL. */
Segment *
merge_segments(const MergeOrder *order, Error *err)
{
	Segment *merged = segment_create(order->ncolumns);
	Share	*shares = malloc(order->nsources * sizeof(Share));
	bool	 ok = (merged != NULL && shares != NULL) || error_no_memory(err);

	if (ok)
		lay_out(merged, order);
	for (int i = 0; ok && i < order->ncolumns; i++)
		ok = merge_column(merged, order, &order->columns[i], shares, err);
	free(shares);
	if (ok)
		return merged;
	segment_release(merged);
	return NULL;
}
