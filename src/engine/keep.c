/*
 * keep.c
 *	  Putting loaded pages into a table, and folding its patches into its bases.
 *
 * A few changed pages here and there become a patch, which costs next to nothing to
 * add.  To FOLD a range is to merge its base, what patches have of it, and perhaps
 * newly loaded pages, into a new base.  A query does that for a range of which it has
 * read much.  Otherwise it is done in the background, for the ranges of the oldest
 * patch.  Each of those takes in the later patches too, so there is a fold for several
 * changes.
 *
 * A fold holds the registry's lock only at its start and its end.
 */
#include "engine/keep.h"

#include <stdlib.h>

#include "common/clock.h"
#include "engine/eviction.h"
#include "engine/merge.h"
#include "engine/registry.h"
#include "engine/tiers.h"

/* A table may have this many patches, and one more for so many ranges... */
#define FREE_PATCHES 8
#define RANGES_PER_PATCH 16

/* ...which may add this share to its pages... */
#define PATCHED_SHARE 64

/* ...for as long as they keep coming. */
#define QUIET_NS (3 * NS_PER_SECOND)

/* Should folding fall this far behind, changed pages are read and not kept. */
#define BACKLOG_FACTOR 32

/* Each but the first follows another's fold of the same range. */
#define MAX_ATTEMPTS 4

typedef struct Fold
{
	Table		   *table;
	const TableUse *use;	/* of the query that has loaded... */
	Segment		   *loaded; /* ...these pages; or both NULL */
	Segment		   *base;	/* when it began; held as a source */
	MergeOrder		order;
	Pending			pending;
} Fold;

typedef enum FoldResult
{
	FOLD_DONE,
	FOLD_OVERTAKEN,
	FOLD_FAILED
} FoldResult;

static uint32_t
max_patches(const Table *table)
{
	return FREE_PATCHES + segment_count(table->npages) / RANGES_PER_PATCH;
}

/* The patch's current pages of one range, if they are among these. */
static PageSet
patch_places(const Held *patch, uint32_t number, const PageSet *pages)
{
	const uint32_t *blocks = patch->segment->places->blocks.of;
	PageSet			places = {0};

	for (int place = segment_search(patch->segment, number * SEGMENT_PAGES);
		 place < SEGMENT_PAGES && blocks[place] / SEGMENT_PAGES == number; place++)
	{
		if (pageset_has(&patch->current, place) &&
			pageset_has(pages, (int) (blocks[place] % SEGMENT_PAGES)))
			pageset_add(&places, place);
	}
	return places;
}

static void
unpatch(Table *table, uint32_t number, const PageSet *pages)
{
	for (uint32_t index = table_nheld(table); index-- > table->nbases;)
	{
		Held	rest = table->held[index];
		PageSet places = patch_places(&rest, number, pages);

		rest.current = pageset_subtract(&rest.current, &places);
		if (!pageset_is_empty(&places))
			table_set(table, index, &rest);
	}
}

static void
add_source(MergeOrder *order, Segment *segment, PageSet current)
{
	if (!pageset_is_empty(&current))
		order->sources[order->nsources++] = (Held){segment_acquire(segment), current};
}

/* The new base has no column that only patches have. */
static bool
begin_fold(Fold *fold)
{
	Table	   *table = fold->table;
	MergeOrder *order = &fold->order;
	const Held *base = &table->held[order->number];
	Column	   *column;
	size_t		ncolumns = 1;

	LIST_FOREACH(column, &table->columns, link)
	{
		ncolumns++;
	}
	table_expect(table, &fold->pending, order->number, 1);
	order->sources = malloc((table->npatches + 2) * sizeof(Held));
	order->columns = malloc(ncolumns * sizeof(MergedColumn));
	if (order->sources == NULL || order->columns == NULL)
		return false;

	fold->base = base->segment;
	if (fold->loaded != NULL)
		add_source(order, fold->loaded,
				   pending_unchanged(&fold->use->pending, fold->loaded));
	add_source(order, base->segment, base->current);
	for (uint32_t index = table->nbases; index < table_nheld(table); index++)
		add_source(order, table->held[index].segment,
				   patch_places(&table->held[index], order->number,
								&table->patched[order->number]));
	LIST_FOREACH(column, &table->columns, link)
	{
		if (segment_chunk(fold->loaded, column->id) != NULL ||
			segment_chunk(fold->base, column->id) != NULL)
			order->columns[order->ncolumns++] =
				(MergedColumn){column->id, column->width};
	}
	return true;
}

static bool
has_columns_of(const Table *table, const Segment *segment)
{
	for (int i = 0; i < segment->nchunks; i++)
	{
		if (table_column(table, segment->chunks[i].column) == NULL)
			return false;
	}
	return true;
}

static FoldResult
install(const Fold *fold, Segment *merged)
{
	Table	*table = fold->table;
	uint32_t number = fold->order.number;
	Held	 old = table->held[number];
	Held	 fresh = {merged, pending_unchanged(&fold->pending, merged)};

	if (old.segment != fold->base || !has_columns_of(table, merged))
		return FOLD_OVERTAKEN;
	for (int i = 0; i < merged->nchunks; i++)
	{
		const Chunk *chunk = &merged->chunks[i];
		Column		*column = table_column(table, chunk->column);

		column->width = op_greater(int, column->width, chunk->width);
	}
	table_set(table, number, &fresh);
	unpatch(table, number, &fresh.current);
	if (eviction_make_room(fold->use != NULL ? fold->use->evicts_before
											 : table->last_used))
		return FOLD_DONE;
	table_set(table, number, &old);
	eviction_give_up(table);
	return FOLD_FAILED;
}

static FoldResult
fold_once(Fold fold)
{
	FoldResult result = FOLD_FAILED;
	Segment	  *merged = NULL;
	bool	   begun;
	Error	   err;

	registry_lock();
	begun = begin_fold(&fold);
	registry_unlock();
	if (begun && fold.order.nsources > 0)
		merged = merge_segments(&fold.order, &err);

	registry_lock();
	if (merged != NULL)
		result = install(&fold, merged);
	pending_end(&fold.pending);
	registry_unlock();

	segment_release(merged);
	for (int i = 0; i < fold.order.nsources; i++)
		segment_release(fold.order.sources[i].segment);
	free(fold.order.sources);
	free(fold.order.columns);
	return result;
}

static bool
fold_range(Fold fold)
{
	FoldResult result = FOLD_OVERTAKEN;

	for (int i = 0; result == FOLD_OVERTAKEN && i < MAX_ATTEMPTS; i++)
		result = fold_once(fold);
	if (result == FOLD_DONE)
		tiers_make_room_for(fold.table, fold.order.number);
	return result == FOLD_DONE;
}

/* Whether another query has meanwhile patched in the page, with the same columns. */
static bool
is_patched(const TableUse *use, uint32_t block)
{
	const Table *table = use->table;

	if (!pageset_has(&table->patched[block / SEGMENT_PAGES],
					 (int) (block % SEGMENT_PAGES)))
		return false;
	for (uint32_t index = table_nheld(table); index-- > table->nbases;)
	{
		const Held *patch = &table->held[index];
		int			place = segment_search(patch->segment, block);
		PageSet		pages;

		if (patch->segment->places->blocks.of[place] != block)
			continue;
		pages = held_pages(patch, use->columns.ids, use->columns.count);
		if (pageset_has(&pages, place))
			return true;
	}
	return false;
}

static bool
keep_patch(const TableUse *use, Segment *segment)
{
	Table *table = use->table;
	Held   patch = {segment, pending_unchanged(&use->pending, segment)};

	PAGESET_FOREACH(place, &segment->pages)
	{
		if (is_patched(use, segment->places->blocks.of[place]))
			pageset_remove(&patch.current, place);
	}
	if (pageset_is_empty(&patch.current))
		return true;
	if (table->npatches >= BACKLOG_FACTOR * max_patches(table) ||
		!has_columns_of(table, segment) || !table_add_patch(table, &patch))
		return false;
	if (eviction_make_room(use->evicts_before))
		return true;

	/*
	 * Only columns that the query does not use were evicted, so it is still the last.
	 */
	table_set(table, table_nheld(table) - 1, NULL);
	eviction_give_up(table);
	return false;
}

/*
 * Keeps the pages that have not changed since the table was covered, if there is room.
 */
bool
keep_loaded(const TableUse *use, Segment *segment)
{
	bool kept;

	if (!segment->is_patch)
		return fold_range(
			(Fold){.table = use->table,
				   .use = use,
				   .loaded = segment,
				   .order.number = segment->places->blocks.of[0] / SEGMENT_PAGES});
	registry_lock();
	kept = keep_patch(use, segment);
	registry_unlock();
	return kept;
}

static bool
needs_folding(const Table *table)
{
	uint64_t npages = 0;

	if (table->npatches == 0)
		return false;
	for (uint32_t index = table->nbases; index < table_nheld(table); index++)
		npages += pageset_count(&table->held[index].segment->pages);
	return table->npatches > max_patches(table) ||
		   npages > SEGMENT_PAGES + table->npages / PATCHED_SHARE ||
		   clock_ns() - table->patched_ns > QUIET_NS;
}

/* Goes to the table that has the most patches.  Takes a reference to that. */
static bool
choose_fold(Fold *fold)
{
	Table	   *table;
	const Held *oldest;

	LIST_FOREACH(table, &registry, link)
	{
		if ((fold->table == NULL || table->npatches > fold->table->npatches) &&
			needs_folding(table))
			fold->table = table;
	}
	if (fold->table == NULL)
		return false;
	ref_acquire(&fold->table->refs);
	oldest = &fold->table->held[fold->table->nbases];
	fold->order.number =
		oldest->segment->places->blocks.of[pageset_next(&oldest->current, 0)] /
		SEGMENT_PAGES;
	return true;
}

/* Folds one range, and says whether any needed that.  No query waits for it. */
bool
keep_tidy(void)
{
	PageSet all = segment_pages(SEGMENT_PAGES, 0);
	Fold	fold = {0};
	bool	has_base;

	registry_lock();
	has_base =
		choose_fold(&fold) && fold.table->held[fold.order.number].segment != NULL;
	registry_unlock();
	if (fold.table == NULL)
		return false;

	if (!has_base || !fold_range(fold))
	{
		registry_lock();
		unpatch(fold.table, fold.order.number, &all);
		registry_unlock();
	}
	table_release(fold.table);
	return true;
}
