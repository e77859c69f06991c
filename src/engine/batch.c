/*
 * batch.c
 *	  Pieces that one launch can scan, described on the device.
 *
 * A kernel is compiled for its columns' widths, so pieces are sorted into one
 * batch for each set of widths.  A batch's description is a single allocation:
 * its KernelPieces, its KernelColumns, and the gaps of those pieces that have rows
 * which must not count.
 */
#include "engine/batch.h"

#include <stdlib.h>

#include "common/wire.h"
#include "device/device.h"

static const Chunk *
piece_chunk(const Piece *piece, int column)
{
	return segment_chunk(piece->segment, piece->columns->ids[column]);
}

static void
prefetch_ahead(const Piece *pieces, uint32_t number, uint32_t npieces)
{
	if (number + PREFETCH_DISTANCE < npieces)
		segment_prefetch(pieces[number + PREFETCH_DISTANCE].segment,
						 pieces->columns->count);
}

/* Moves those that have the first one's widths to the front, and counts them. */
static uint32_t
gather_like_first(Piece *pieces, uint32_t npieces)
{
	int		 ncolumns = pieces->columns->count;
	int		 widths[IR_MAX_COLUMNS];
	uint32_t count = 1;

	for (int column = 0; column < ncolumns; column++)
		widths[column] = piece_chunk(pieces, column)->width;
	for (uint32_t i = 1; i < npieces; i++)
	{
		int column = 0;

		prefetch_ahead(pieces, i, npieces);
		while (column < ncolumns &&
			   piece_chunk(&pieces[i], column)->width == widths[column])
			column++;
		if (column == ncolumns && count++ < i)
		{
			Piece other = pieces[count - 1];

			pieces[count - 1] = pieces[i];
			pieces[i] = other;
		}
	}
	return count;
}

static int
compare_batches(const void *left, const void *right)
{
	const Batch *a = *(Batch *const *) left;
	const Batch *b = *(Batch *const *) right;
	int			 order = 0;

	for (int i = 0; order == 0 && i < a->ncolumns; i++)
		order = a->formats[i].width - b->formats[i].width;
	return order;
}

static PageSet
unused_pages(const Piece *piece)
{
	return pageset_subtract(&piece->segment->pages, &piece->pages);
}

static void
prefetch_gaps(const Piece *piece)
{
	PageSet unused = unused_pages(piece);

	PAGESET_FOREACH(page, &unused)
	{
		__builtin_prefetch(&piece->segment->places->layout.first_row[page]);
	}
}

/* Returns their number, which leaves out the one that ends them. */
static uint32_t
list_gaps(const Piece *piece, KernelGap *gaps)
{
	const uint32_t *first_row = piece->segment->places->layout.first_row;
	PageSet			unused = unused_pages(piece);
	uint32_t		count = 0;

	PAGESET_FOREACH(page, &unused)
	{
		if (count > 0 && gaps[count - 1].end == first_row[page])
			gaps[count - 1].end = first_row[page + 1];
		else if (first_row[page] < first_row[page + 1])
			gaps[count++] = (KernelGap){first_row[page], first_row[page + 1]};
	}
	gaps[count] = (KernelGap){PAST_ALL_ROWS, PAST_ALL_ROWS};
	return count;
}

static size_t
description_size(const Batch *batch)
{
	return batch->npieces *
		   (sizeof(KernelPiece) + batch->ncolumns * sizeof(KernelColumn));
}

/*
 * Adds an empty batch to the list, with room for the pieces and for "nheld"
 * pointers.
 */
static Batch *
batch_allocate(uint32_t npieces, size_t ncolumns, uint32_t nheld, Batch **batches)
{
	Batch *batch = calloc(
		1, sizeof(Batch) + nheld * sizeof(void *) + npieces * sizeof(KernelPiece) +
			   npieces * ncolumns * (sizeof(KernelColumn) + sizeof(Range)) +
			   ncolumns * (2 * sizeof(Range) + sizeof(ColumnFormat)));

	if (batch == NULL)
		return NULL;
	atomic_init(&batch->refs, 1);
	batch->ncolumns = (int) ncolumns;
	batch->npieces = batch->scan.count = npieces;
	batch->pieces = (KernelPiece *) (batch + 1);
	batch->columns = (KernelColumn *) (batch->pieces + npieces);
	batch->ranges = (Range *) (batch->columns + npieces * ncolumns);
	batch->common = batch->ranges + npieces * ncolumns;
	batch->held = batch->common + ncolumns;
	batch->formats = (ColumnFormat *) (batch->held + ncolumns);
	for (size_t i = 0; i < ncolumns; i++)
	{
		batch->common[i] = RANGE_UNBOUNDED;
		batch->held[i] = RANGE_EMPTY;
		batch->formats[i].summary = SUMMARY_EMPTY;
	}
	batch->next = *batches;
	*batches = batch;
	return batch;
}

/* Where batch_allocate() has left room for pointers. */
static void *
held_pointers(Batch *batch)
{
	return batch->formats + batch->ncolumns;
}

static void
describe_piece(Batch *batch, uint32_t number, const Piece *piece)
{
	uint32_t nrows = piece->segment->nrows;

	batch->segments[number] = segment_acquire(piece->segment);
	batch->pieces[number].nrows = nrows;
	batch->nrows += nrows;
	batch->scan.max_rows = op_greater(uint64_t, batch->scan.max_rows, nrows);

	for (int i = 0; i < batch->ncolumns; i++)
	{
		const Chunk *chunk = piece_chunk(piece, i);
		size_t		 place = (size_t) number * batch->ncolumns + i;

		batch->columns[place] =
			(KernelColumn){chunk->codes, wide_from(summary_base(&chunk->summary))};

		/* A value without a code may satisfy any comparison, and must then fault. */
		batch->ranges[place] =
			chunk->summary.has_unfit ? RANGE_UNBOUNDED : chunk->summary.range;
		batch->common[i] = range_common(batch->common[i], batch->ranges[place]);
		batch->held[i] = range_hull(batch->held[i], chunk->summary.range);
		batch->formats[i].width = chunk->width;
		summary_merge(&batch->formats[i].summary, &chunk->summary);
		summary_merge(&batch->formats[i].summary, &piece->columns->summaries[i]);
	}
}

/* The gaps follow the description, whose place on the device has been allocated. */
static bool
upload_description(Batch *batch, const void *gaps, size_t gaps_bytes, Error *err)
{
	DeviceAddr place = batch->scan.pieces;

	batch->scan.columns = place + batch->npieces * sizeof(KernelPiece);
	return device.copy_in(place, batch->pieces, description_size(batch), err) &&
		   (gaps_bytes == 0 ||
			device.copy_in(place + description_size(batch), gaps, gaps_bytes, err)) &&
		   device.wait(err);
}

/* For now a piece's gaps are addressed from the start of "gaps". */
static void
describe_pieces(Batch *batch, const Piece *pieces, WireWriter *gaps)
{
	KernelGap own[SEGMENT_PAGES / 2 + 2];

	for (uint32_t i = 0; i < batch->npieces; i++)
	{
		KernelPiece *piece = &batch->pieces[i];

		prefetch_ahead(pieces, i, batch->npieces);
		if (i + PREFETCH_DISTANCE / 2 < batch->npieces)
			prefetch_gaps(&pieces[i + PREFETCH_DISTANCE / 2]);
		describe_piece(batch, i, &pieces[i]);
		piece->gaps = gaps->size_bytes;
		piece->ngaps = list_gaps(&pieces[i], own);
		if (piece->ngaps > 0)
			wire_put(gaps, own, piece->ngaps + 1);
	}
}

static bool
fill_from_pieces(Batch *batch, const Piece *pieces, Error *err)
{
	WireWriter gaps = {0};
	bool	   ok;

	batch->segments = held_pointers(batch);
	describe_pieces(batch, pieces, &gaps);
	ok = gaps.failed ? error_no_memory(err)
					 : device.allocate(description_size(batch) + gaps.size_bytes,
									   &batch->scan.pieces, err);
	for (uint32_t i = 0; i < batch->npieces; i++)
		batch->pieces[i].gaps += batch->scan.pieces + description_size(batch);
	ok = ok && upload_description(batch, gaps.data, gaps.size_bytes, err);
	wire_free(&gaps);
	return ok;
}

/*
 * Reorders the pieces, which must all have their columns, and makes a list of
 * batches of them.  The caller releases the list, even after a failure.
 */
bool
batches_create(Piece *pieces, uint32_t npieces, Batch **batches, Error *err)
{
	*batches = NULL;
	for (uint32_t first = 0, end; first < npieces; first = end)
	{
		Batch *batch;

		end = first + gather_like_first(&pieces[first], npieces - first);
		batch =
			batch_allocate(end - first, pieces->columns->count, end - first, batches);
		if (batch == NULL)
			return error_no_memory(err);
		if (!fill_from_pieces(batch, &pieces[first], err))
			return false;
	}
	return true;
}

/* The gaps stay where the part has them. */
static void
add_part(Batch *batch, uint32_t first_piece, Batch *part)
{
	size_t first = (size_t) first_piece * batch->ncolumns;
	size_t count = (size_t) part->npieces * batch->ncolumns;

	ref_acquire(&part->refs);
	batch->parts[batch->nparts++] = part;
	batch->nrows += part->nrows;
	batch->scan.max_rows =
		op_greater(uint64_t, batch->scan.max_rows, part->scan.max_rows);
	memcpy(&batch->pieces[first_piece], part->pieces,
		   part->npieces * sizeof(KernelPiece));
	memcpy(&batch->columns[first], part->columns, count * sizeof(KernelColumn));
	memcpy(&batch->ranges[first], part->ranges, count * sizeof(Range));
	for (int i = 0; i < batch->ncolumns; i++)
	{
		batch->common[i] = range_common(batch->common[i], part->common[i]);
		batch->held[i] = range_hull(batch->held[i], part->held[i]);
		batch->formats[i].width = part->formats[i].width;
		summary_merge(&batch->formats[i].summary, &part->formats[i].summary);
	}
}

/* The same for batches of several tables, so that one launch serves many of those. */
bool
batches_combine(Batch **parts, uint32_t nparts, Batch **batches, Error *err)
{
	*batches = NULL;
	if (nparts > 1)
		qsort(parts, nparts, sizeof(Batch *), compare_batches);

	for (uint32_t first = 0, end = 0; first < nparts; first = end)
	{
		uint32_t npieces = 0;
		Batch	*batch;

		while (end < nparts && compare_batches(&parts[first], &parts[end]) == 0)
			npieces += parts[end++]->npieces;
		batch = batch_allocate(npieces, parts[first]->ncolumns, end - first, batches);
		if (batch == NULL)
			return error_no_memory(err);

		batch->parts = held_pointers(batch);
		for (uint32_t i = first, next = 0; i < end; next += parts[i++]->npieces)
			add_part(batch, next, parts[i]);
		if (!device.allocate(description_size(batch), &batch->scan.pieces, err) ||
			!upload_description(batch, NULL, 0, err))
			return false;
	}
	return true;
}

void
batch_release(Batch *batch)
{
	if (!ref_release(&batch->refs))
		return;
	for (uint32_t i = 0; batch->segments != NULL && i < batch->npieces; i++)
	{
		if (i + PREFETCH_DISTANCE < batch->npieces)
			__builtin_prefetch(batch->segments[i + PREFETCH_DISTANCE]);
		segment_release(batch->segments[i]);
	}
	for (uint32_t i = 0; i < batch->nparts; i++)
		batch_release(batch->parts[i]);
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
