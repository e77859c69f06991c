/*
 * coverage.c
 *	  How a query's pages divide into resident ones and work for loaders.
 *
 * Each page is taken out of what its range lacks by the first segment that supplies
 * it, so it is in exactly one piece or task.
 *
 * Making a coverage takes time in proportion to the number of segments.  It does not
 * depend on the filter or its arguments, so the cache hands the same one to later
 * queries for as long as the table stays the same.
 */
#include "engine/coverage.h"

#include <stdlib.h>

/* A range that lacks more than this share of its pages gets a task of its own. */
#define PATCHED_SHARE 16

/* The work of dividing a table. */
typedef struct Division
{
	const TableAccess *access;
	const ColumnSet	  *columns;
	uint32_t		   nranges;
	Lack			  *lacks; /* for each range */
	Piece			  *pieces;
	uint32_t		   npieces;
	uint64_t		   pages_on_host;
} Division;

/* Of these pages, the ones whose rows are those that the view sees. */
static PageSet
admitted_pages(const View *view, const Segment *segment, const PageSet *pages)
{
	PageSet admitted = *pages;

	if (view_admits(view, segment->ticket, segment->newest_writer))
		return admitted;
	PAGESET_FOREACH(page, pages)
	{
		if (!view_admits(view, segment->ticket, segment->places->writers.of[page]))
			pageset_remove(&admitted, page);
	}
	return admitted;
}

/* Leaves in "admitted" those that nothing else supplies. */
static void
supply_from_base(Lack *lack, const PageSet *resident, PageSet *admitted)
{
	*admitted = pageset_intersect(admitted, &lack->pages);
	lack->pages = pageset_subtract(&lack->pages, admitted);
	lack->wanted = pageset_subtract(&lack->wanted, resident);
}

static void
supply_from_patch(Division *division, const Segment *patch, const PageSet *resident,
				  PageSet *admitted)
{
	PAGESET_FOREACH(place, resident)
	{
		uint32_t number = patch->places->blocks.of[place] / SEGMENT_PAGES;
		int		 page = (int) (patch->places->blocks.of[place] % SEGMENT_PAGES);
		Lack	*lack = number < division->nranges ? &division->lacks[number] : NULL;

		if (lack == NULL || !pageset_has(&lack->pages, page))
		{
			pageset_remove(admitted, place);
			continue;
		}
		pageset_remove(&lack->wanted, page);
		if (pageset_has(admitted, place))
			pageset_remove(&lack->pages, page);
	}
}

/* "lack" is a base's, and NULL for a patch.  Mere loading is content with any page. */
static void
supply(Division *division, const Held *held, Lack *lack)
{
	const ColumnSet *columns = division->columns;
	Segment			*segment = held->segment;
	PageSet			 resident = held_pages(held, columns->ids, columns->count);
	Piece			*piece = &division->pieces[division->npieces];

	if (pageset_is_empty(&resident))
		return;
	*piece = (Piece){segment, columns, resident};
	if (division->access->scans)
		piece->pages = admitted_pages(division->access->view, segment, &resident);
	if (lack == NULL)
		supply_from_patch(division, segment, &resident, &piece->pages);
	else
		supply_from_base(lack, &resident, &piece->pages);
	if (segment_is_on_host(segment, columns->ids, columns->count))
		division->pages_on_host += pageset_count(&piece->pages);
	division->npieces += !pageset_is_empty(&piece->pages);
}

static void
divide(Division *division, const Holdings *holdings)
{
	const TableRequest *table = division->access->header;

	for (uint32_t number = 0; number < division->nranges; number++)
	{
		Lack *lack = &division->lacks[number];

		*lack = (Lack){.number = number, .pages = segment_pages(table->npages, number)};
		if (table->table.file.number != 0)
			lack->wanted = lack->pages;
		if (number + PREFETCH_DISTANCE < division->nranges)
			segment_prefetch(holdings->held[number + PREFETCH_DISTANCE].segment,
							 division->columns->count);
		supply(division, &holdings->held[number], lack);
	}
	for (uint32_t i = 0; i < holdings->npatches; i++)
		supply(division, &holdings->held[holdings->nbases + i], NULL);
}

/* The end of the lacks that make up a task with the first. */
static uint32_t
task_end(const Coverage *coverage, uint32_t first)
{
	int		 npages = pageset_count(&coverage->lacks[first].pages);
	uint32_t end = first + 1;

	while (coverage->lacks[first].is_patched && end < coverage->nlacks &&
		   (npages += pageset_count(&coverage->lacks[end].pages)) <= SEGMENT_PAGES)
		end++;
	return end;
}

static void
add_lacks(Coverage *coverage, const Division *division, bool patched)
{
	for (uint32_t number = 0; number < division->nranges; number++)
	{
		const Lack *lack = &division->lacks[number];
		uint32_t size = op_lesser(uint32_t, coverage->npages - number * SEGMENT_PAGES,
								  SEGMENT_PAGES);
		uint32_t count =
			pageset_is_empty(&lack->pages) ? 0 : pageset_count(&lack->pages);

		if (count == 0 || (count * PATCHED_SHARE <= size) != patched)
			continue;
		coverage->lacks[coverage->nlacks] = *lack;
		coverage->lacks[coverage->nlacks++].is_patched = patched;
		coverage->offer.pages_to_read += count;
		coverage->offer.pages_to_keep += pageset_count(&lack->wanted);
	}
}

static Coverage *
describe(const Division *division)
{
	size_t	  nlacks = 0;
	Coverage *coverage;

	for (uint32_t number = 0; number < division->nranges; number++)
		nlacks += !pageset_is_empty(&division->lacks[number].pages);
	coverage = malloc(sizeof(Coverage) + nlacks * sizeof(Lack));
	if (coverage == NULL)
		return NULL;
	*coverage = (Coverage){.refs = 1,
						   .npages = division->access->header->npages,
						   .ncolumns = division->columns->count,
						   .pages_on_host = division->pages_on_host,
						   .lacks = (Lack *) (coverage + 1)};
	memcpy(coverage->columns, division->columns->ids,
		   coverage->ncolumns * sizeof(ColumnId));

	add_lacks(coverage, division, false);
	add_lacks(coverage, division, true);
	for (uint32_t first = 0; first < coverage->nlacks;
		 first = task_end(coverage, first))
		coverage->offer.ntasks++;
	coverage->pages_resident = coverage->npages - coverage->offer.pages_to_read;
	return coverage;
}

/* The holdings have a base, possibly NULL, for each range of the table. */
Coverage *
coverage_create(const TableAccess *access, const ColumnSet *columns,
				const Holdings *holdings, Error *err)
{
	size_t	 nranges = segment_count(access->header->npages);
	Division division = {
		.access = access,
		.columns = columns,
		.nranges = nranges,
		.lacks = malloc((nranges + 1) * sizeof(Lack)),
		.pieces = malloc((nranges + holdings->npatches + 1) * sizeof(Piece))};
	Coverage *coverage = NULL;

	if (division.lacks != NULL && division.pieces != NULL)
	{
		divide(&division, holdings);
		coverage = describe(&division);
	}
	if (coverage == NULL)
		(void) error_no_memory(err);
	else if (access->scans && !batches_create(division.pieces, division.npieces,
											  &coverage->batches, err))
	{
		coverage_release(coverage);
		coverage = NULL;
	}
	free(division.lacks);
	free(division.pieces);
	return coverage;
}

/* Fills in the pages of the task that starts with this lack, and returns the next. */
uint32_t
coverage_task(const Coverage *coverage, uint32_t first, LoadTask *task)
{
	const Lack *lack = &coverage->lacks[first];
	uint32_t	end = task_end(coverage, first);
	int			place = 0;

	*task = (LoadTask){.is_patch = lack->is_patched};
	if (!task->is_patch)
	{
		segment_blocks(lack->number, &task->blocks);
		task->pages = lack->pages;
		task->wanted = lack->wanted;
		return end;
	}

	memset(&task->blocks, 0xff, sizeof(task->blocks));
	for (; lack < &coverage->lacks[end]; lack++)
	{
		PAGESET_FOREACH(page, &lack->pages)
		{
			task->blocks.of[place] = lack->number * SEGMENT_PAGES + page;
			if (pageset_has(&lack->wanted, page))
				pageset_add(&task->wanted, place);
			pageset_add(&task->pages, place++);
		}
	}
	return end;
}

bool
coverage_is_of(const Coverage *coverage, const ColumnSet *columns)
{
	return coverage->ncolumns == columns->count &&
		   memcmp(coverage->columns, columns->ids, columns->count * sizeof(ColumnId)) ==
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
