/*
 * batch.c
 *	  Pieces that one launch can scan, described on the device.
 *
 * A kernel is compiled for its columns' widths, so pieces are sorted into one
 * batch for each set of widths.  A batch's description is a single allocation:
 * its KernelPieces, its KernelColumns, and the live bits of those pieces that
 * have rows which must not count.
 */
#include "engine/batch.h"

#include <stdlib.h>

#include "device/device.h"

static int
compare_widths(const void *left, const void *right, void *context)
{
	const ColumnSet *columns = context;

	for (int i = 0; i < columns->count; i++)
	{
		int a = segment_chunk(((const Piece *) left)->segment, columns->ids[i])->width;
		int b = segment_chunk(((const Piece *) right)->segment, columns->ids[i])->width;

		if (a != b)
			return a - b;
	}
	return 0;
}

/* The size of the piece's live bits; zero if all its rows are live. */
static size_t
live_size(const Piece *piece)
{
	const RowLayout *layout = &piece->segment->layout;
	PageSet			 all = segment_pages(SEGMENT_PAGES, 0);
	PageSet			 others = pageset_subtract(&all, &piece->pages);

	PAGESET_FOREACH(page, &others)
	{
		if (layout_page_nrows(layout, page) > 0)
			return (layout_nrows(layout) + 63) / 64 * sizeof(uint64_t);
	}
	return 0;
}

static void
set_live_bits(const Piece *piece, uint64_t *live)
{
	const uint32_t *first_row = piece->segment->layout.first_row;

	PAGESET_FOREACH(page, &piece->pages)
	{
		for (uint32_t row = first_row[page]; row < first_row[page + 1];
			 row = (row | 63) + 1)
		{
			uint32_t left = first_row[page + 1] - row;

			live[row / 64] |= (left < 64 ? ((uint64_t) 1 << left) - 1 : UINT64_MAX)
							  << row % 64;
		}
	}
}

static void
describe_columns(Batch *batch, uint32_t number, const ColumnSet *columns,
				 KernelColumn *described)
{
	for (int i = 0; i < columns->count; i++)
	{
		const Chunk *chunk = segment_chunk(batch->segments[number], columns->ids[i]);
		Range		*range = &batch->ranges[(size_t) number * columns->count + i];

		described[i].codes = chunk->codes;
		described[i].base = wide_from(summary_base(&chunk->summary));

		/* A value without a code may satisfy any comparison, and must then fault. */
		*range = chunk->summary.has_unfit ? RANGE_UNBOUNDED : chunk->summary.range;
		batch->common[i] =
			number == 0 ? *range : range_common(batch->common[i], *range);
		batch->formats[i].width = chunk->width;
		summary_merge(&batch->formats[i].summary, &chunk->summary);
	}
}

/* Writes the description into "image", for the address batch->scan.pieces. */
static void
describe(Batch *batch, const Piece *pieces, const ColumnSet *columns, char *image)
{
	KernelPiece	 *kernel_pieces = (KernelPiece *) image;
	KernelColumn *kernel_columns = (KernelColumn *) (kernel_pieces + batch->npieces);
	char *live = (char *) (kernel_columns + (size_t) batch->npieces * columns->count);

	batch->scan.columns = batch->scan.pieces + ((char *) kernel_columns - image);
	batch->scan.count = batch->npieces;
	for (int i = 0; i < columns->count; i++)
		batch->formats[i].summary = columns->summaries[i];

	for (uint32_t number = 0; number < batch->npieces; number++)
	{
		size_t	 live_bytes = live_size(&pieces[number]);
		uint32_t nrows = layout_nrows(&pieces[number].segment->layout);

		describe_columns(batch, number, columns,
						 &kernel_columns[(size_t) number * columns->count]);
		kernel_pieces[number].nrows = nrows;
		if (nrows > batch->scan.max_rows)
			batch->scan.max_rows = nrows;
		if (live_bytes > 0)
		{
			kernel_pieces[number].live = batch->scan.pieces + (live - image);
			set_live_bits(&pieces[number], (uint64_t *) live);
			live += live_bytes;
		}
	}
}

static bool
upload_description(Batch *batch, const Piece *pieces, const ColumnSet *columns,
				   Error *err)
{
	size_t size_bytes = 0;
	char  *image;
	bool   ok;

	for (uint32_t i = 0; i < batch->npieces; i++)
		size_bytes += sizeof(KernelPiece) + columns->count * sizeof(KernelColumn) +
					  live_size(&pieces[i]);
	image = calloc(size_bytes + 1, 1);
	if (image == NULL)
		return error_no_memory(err);

	ok = device.allocate(size_bytes, &batch->scan.pieces, err);
	if (ok)
	{
		describe(batch, pieces, columns, image);
		ok = device.copy_in(batch->scan.pieces, image, size_bytes, err) &&
			 device.wait(err);
	}
	free(image);
	return ok;
}

static Batch *
batch_allocate(const Piece *pieces, uint32_t npieces, size_t ncolumns)
{
	Batch *batch = calloc(1, sizeof(Batch) + npieces * sizeof(Segment *) +
								 (npieces + 1) * ncolumns * sizeof(Range) +
								 ncolumns * sizeof(ColumnFormat));

	if (batch == NULL)
		return NULL;
	atomic_init(&batch->refs, 1);
	batch->ncolumns = (int) ncolumns;
	batch->npieces = npieces;
	batch->segments = (Segment **) (batch + 1);
	batch->ranges = (Range *) (batch->segments + npieces);
	batch->common = batch->ranges + npieces * ncolumns;
	batch->formats = (ColumnFormat *) (batch->common + ncolumns);
	for (uint32_t i = 0; i < npieces; i++)
		batch->segments[i] = segment_acquire(pieces[i].segment);
	return batch;
}

/*
 * Reorders the pieces, which must all have the columns, and makes a list of
 * batches of them.  The caller releases the list, even after a failure.
 */
bool
batches_create(Piece *pieces, uint32_t npieces, const ColumnSet *columns,
			   Batch **batches, Error *err)
{
	*batches = NULL;
	if (npieces > 1)
		qsort_r(pieces, npieces, sizeof(Piece), compare_widths, (void *) columns);

	for (uint32_t first = 0, end = 0; first < npieces; first = end)
	{
		Batch *batch;

		while (end < npieces &&
			   compare_widths(&pieces[first], &pieces[end], (void *) columns) == 0)
			end++;
		batch = batch_allocate(&pieces[first], end - first, columns->count);
		if (batch == NULL)
			return error_no_memory(err);
		batch->next = *batches;
		*batches = batch;
		if (!upload_description(batch, &pieces[first], columns, err))
			return false;
	}
	return true;
}

void
batch_release(Batch *batch)
{
	if (!ref_release(&batch->refs))
		return;
	for (uint32_t i = 0; i < batch->npieces; i++)
		segment_release(batch->segments[i]);
	device.release(batch->scan.pieces);
	free(batch);
}

void
batches_release(Batch *batches)
{
	while (batches != NULL)
	{
		Batch *next = batches->next;

		batch_release(batches);
		batches = next;
	}
}

static bool
meets_bounds(const Range *ranges, const Bound *bounds, int nbounds)
{
	for (int i = 0; i < nbounds; i++)
	{
		Range range = ranges[bounds[i].column];

		/* Even an empty bound admits a value that lies between two codes. */
		if (range.max <= VALUE_MAX &&
			range_is_empty(range_common(range, bounds[i].range)))
			return false;
	}
	return true;
}

/* A quick test: bounds that meet what all pieces have in common exclude none. */
bool
batch_may_skip(const Batch *batch, const Bound *bounds, int nbounds)
{
	return !meets_bounds(batch->common, bounds, nbounds);
}

/* Lists the pieces in which a row might pass, and returns their number. */
uint32_t
batch_select(const Batch *batch, const Bound *bounds, int nbounds, uint32_t *selection)
{
	uint32_t count = 0;

	for (uint32_t number = 0; number < batch->npieces; number++)
	{
		if (meets_bounds(&batch->ranges[(size_t) number * batch->ncolumns], bounds,
						 nbounds))
			selection[count++] = number;
	}
	return count;
}
