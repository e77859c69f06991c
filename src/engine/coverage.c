/*
 * coverage.c
 *	  How a query's pages divide into resident ones and work for loaders.
 *
 * One mask decides both sides, so each page is in exactly one piece or task.
 *
 * Making a coverage takes time in proportion to the number of segments.  It
 * depends only on the columns, the visibility map and the resident segments,
 * not on the filter or its arguments, so the cache hands the same one to later
 * queries for as long as those stay the same.
 */
#include "engine/coverage.h"

#include <stdlib.h>

bool
segment_has_columns(const Segment *segment, const ColumnSet *columns)
{
	for (int i = 0; i < columns->count; i++)
	{
		if (segment_chunk(segment, columns->ids[i]) == NULL)
			return false;
	}
	return segment != NULL;
}

/* Returns the pages that "segment" supplies, and leaves the others in the task. */
static PageSet
divide(Segment *segment, const ColumnSet *columns, LoadTask *task)
{
	PageSet resident = {0};

	if (!segment_has_columns(segment, columns) || pageset_count(&task->keepable) == 0)
		return resident;
	if (memcmp(&segment->stamp, &task->stamp, sizeof(Stamp)) != 0)
	{
		task->action = LOAD_RECHECK;
		return resident;
	}

	/* With the same stamp no page has become keepable since the segment was made. */
	resident = pageset_intersect(&segment->pages, &task->keepable);
	task->pages = pageset_subtract(&task->pages, &resident);
	task->keepable = (PageSet){0};
	return resident;
}

static void
add_task(Coverage *coverage, LoadTask *task)
{
	Offer *offer = &coverage->offer;
	int	   npages = pageset_count(&task->pages);
	int	   nkeepable = pageset_count(&task->keepable);

	if (npages == 0)
		return;
	if (task->action == LOAD_RECHECK)
	{
		offer->pages_to_recheck += nkeepable;
		offer->pages_to_read += npages - nkeepable;
	}
	else
	{
		offer->pages_to_keep += nkeepable;
		offer->pages_to_read += npages;
	}
	coverage->tasks[offer->ntasks++] = *task;
}

/* Returns the number of pieces. */
static uint32_t
divide_table(Coverage *coverage, const TableAccess *access, const ColumnSet *columns,
			 Segment *const *segments, Piece *pieces)
{
	bool	 only_loading = !access->scans;
	uint32_t npieces = 0;
	uint32_t number = 0;

	for (const VisibleRun *run = access->runs; run < access->runs + coverage->nruns;
		 run++)
	{
		for (uint64_t i = 0; i < run->nsegments; i++, number++)
		{
			LoadTask task = {
				.action = LOAD_READ, .segment = number, .stamp = run->stamp};
			Piece piece = {.segment = segments[number], .columns = columns};

			task.pages = segment_pages(coverage->npages, number);
			task.keepable = pageset_intersect(&task.pages, &run->visible);
			if (only_loading)
				task.pages = task.keepable;

			piece.pages = divide(piece.segment, columns, &task);
			coverage->pages_resident += pageset_count(&piece.pages);
			if (pageset_count(&piece.pages) > 0 && !only_loading)
				pieces[npieces++] = piece;
			add_task(coverage, &task);
		}
	}
	return npieces;
}

/* "segments" has an element, possibly NULL, for each segment of the table. */
Coverage *
coverage_create(const TableAccess *access, const ColumnSet *columns,
				Segment *const *segments, Error *err)
{
	size_t	  nsegments = segment_count(access->header->npages);
	size_t	  runs_bytes = access->header->nruns * sizeof(VisibleRun);
	Coverage *coverage =
		malloc(sizeof(Coverage) + runs_bytes + nsegments * sizeof(LoadTask));
	Piece *pieces = malloc((nsegments + 1) * sizeof(Piece));
	bool   ok;

	if (coverage == NULL || pieces == NULL)
	{
		free(coverage);
		free(pieces);
		(void) error_no_memory(err);
		return NULL;
	}
	*coverage = (Coverage){.refs = 1,
						   .npages = access->header->npages,
						   .nruns = access->header->nruns,
						   .ncolumns = columns->count};
	coverage->runs = memcpy(coverage + 1, access->runs, runs_bytes);
	coverage->tasks = (LoadTask *) (coverage->runs + coverage->nruns);
	memcpy(coverage->columns, columns->ids, columns->count * sizeof(ColumnId));

	ok = batches_create(pieces,
						divide_table(coverage, access, columns, segments, pieces),
						&coverage->batches, err);
	free(pieces);
	if (ok)
		return coverage;
	coverage_release(coverage);
	return NULL;
}

bool
coverage_is_of(const Coverage *coverage, const ColumnSet *columns)
{
	return coverage->ncolumns == columns->count &&
		   memcmp(coverage->columns, columns->ids, columns->count * sizeof(ColumnId)) ==
			   0;
}

/* Whether it was made for the same size of table and the same visibility map. */
bool
coverage_has_pages_of(const Coverage *coverage, const TableAccess *access)
{
	return coverage->npages == access->header->npages &&
		   coverage->nruns == access->header->nruns &&
		   memcmp(coverage->runs, access->runs, coverage->nruns * sizeof(VisibleRun)) ==
			   0;
}

void
coverage_release(Coverage *coverage)
{
	if (coverage == NULL || !ref_release(&coverage->refs))
		return;
	batches_release(coverage->batches);
	free(coverage);
}
