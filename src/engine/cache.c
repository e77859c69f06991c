/*
 * cache.c
 *	  The resident segments of all tables.
 *
 * The cache knows nothing of transactions.  It keeps rows under the stamps and
 * page versions that loaders report, and compares those for equality; see
 * src/pg/visibility.c for why that is enough.  Whatever it holds is therefore
 * true, in whichever order concurrent queries store it, and may be evicted at
 * any time: queries hold the segments that they use.
 *
 * LOCKING
 * "lock" guards all tables and the variables here.  Nothing waits for the
 * device or for a file while holding it.
 */
#include "engine/cache.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/clock.h"
#include "engine/eviction.h"

/* For how long a table that did not fit is not loaded on speculation. */
#define CROWDED_NS (300 * NS_PER_SECOND)

static void		*index_root;
static TableList tables;
static size_t	 ntables;
static Tick		 now;
static uint64_t	 limit_bytes;
static uint64_t room_made_ns; /* when memory last became free, other than by eviction */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int
compare_keys(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(TableKey));
}

static Table *
open_table(const TableRequest *request)
{
	Table **node = tfind(&request->table, &index_root, compare_keys);
	Table  *table = node != NULL ? *node : table_create(request);

	if (node != NULL || table == NULL)
		return table;
	if (tsearch(table, &index_root, compare_keys) == NULL)
	{
		table_release(table);
		return NULL;
	}
	LIST_INSERT_HEAD(&tables, table, link);
	ntables++;
	return table;
}

static void
remove_table(Table *table)
{
	if (table->retired)
		return;
	tdelete(table, &index_root, compare_keys);
	LIST_REMOVE(table, link);
	ntables--;
	if (table->nsegments > 0)
		room_made_ns = clock_ns();
	table_retire(table);
	table_release(table);
}

static bool
open_dictionaries(CacheUse *use, const TableAccess *access)
{
	for (int i = 0; i < use->ncolumns; i++)
	{
		DictionaryName name =
			table_dictionary_name(&access->header->table, &access->columns[i]);

		if (name.key.relation != 0 &&
			(use->dictionaries[i] = dictionary_open(&name)) == NULL)
			return false;
	}
	return true;
}

/* Lowers *last_used to when one of the columns was last asked for. */
static bool
open_columns(CacheUse *use, TableUse *table, const ColumnKey *keys, Tick *last_used)
{
	for (int i = 0; i < use->ncolumns; i++)
	{
		Column *column = table_open_column(table->table, &keys[i],
										   dictionary_id(use->dictionaries[i]));

		if (column == NULL)
			return false;
		if (column->last_used != 0 && column->last_used < *last_used)
			*last_used = column->last_used;
		column->last_used = now;
		table->columns.ids[i] = column->id;
		table->columns.summaries[i] = column->summary;
		use->scales[i] = op_greater(int64_t, use->scales[i], column->key.scale);
	}
	return true;
}

/* All at one tick, so that no table of the query pushes out another. */
static bool
open_tables(CacheUse *use, const Request *request)
{
	Tick last_used = ++now;

	for (uint32_t i = 0; i < use->ntables; i++)
	{
		const TableAccess *access = &request->tables[i];
		Table			  *table = open_table(access->header);

		if (table == NULL)
			return false;
		ref_acquire(&table->refs);
		use->tables[i].table = table;
		table->last_used = now;
		table->npages = access->header->npages;
		table_truncate(table, segment_count(table->npages));
		if (!open_columns(use, &use->tables[i], access->columns, &last_used))
			return false;
	}
	for (uint32_t i = 0; i < use->ntables; i++)
		use->tables[i].evicts_before =
			request->header->flags & QUERY_INSISTENT ? now : last_used;
	return true;
}

/* "use" must be zeroed, and is closed whether or not this succeeds. */
bool
cache_open(CacheUse *use, const Request *request, Error *err)
{
	size_t ntables_used = request->ntables;
	size_t ncolumns = request->shape.plan.counts.ncolumns;
	bool   ok;

	use->ncolumns = (int) ncolumns;
	use->tables =
		calloc(ntables_used + 1,
			   sizeof(TableUse) + ncolumns * (sizeof(ColumnId) + sizeof(Summary)));
	if (use->tables == NULL || !open_dictionaries(use, &request->tables[0]))
		return error_no_memory(err);
	use->ntables = ntables_used;
	for (size_t i = 0; i < ntables_used; i++)
	{
		ColumnId *ids = (ColumnId *) (use->tables + ntables_used);
		Summary	 *summaries = (Summary *) (ids + ntables_used * ncolumns);

		use->tables[i].columns =
			(ColumnSet){use->ncolumns, ids + i * ncolumns, summaries + i * ncolumns};
	}

	pthread_mutex_lock(&lock);
	ok = open_tables(use, request);
	pthread_mutex_unlock(&lock);
	return ok || error_no_memory(err);
}

void
cache_close(CacheUse *use)
{
	for (int i = 0; i < use->ncolumns; i++)
		dictionary_release(use->dictionaries[i]);
	for (uint32_t i = 0; i < use->ntables; i++)
		table_release(use->tables[i].table);
	free(use->tables);
}

/*
 * A table holds at most one coverage for a set of columns: an older one would be
 * out of date, and its masks take device memory.  Returns its place, or NULL.
 */
static Coverage **
coverage_place(Table *table, const ColumnSet *columns)
{
	for (int i = 0; i < TABLE_COVERAGES; i++)
	{
		if (table->coverages[i] != NULL && coverage_is_of(table->coverages[i], columns))
			return &table->coverages[i];
	}
	return NULL;
}

static Coverage *
find_coverage(const TableUse *use, const TableAccess *access)
{
	Coverage **place;
	Coverage  *found = NULL;

	pthread_mutex_lock(&lock);
	place = coverage_place(use->table, &use->columns);
	if (place != NULL && coverage_has_pages_of(*place, access))
	{
		found = *place;
		ref_acquire(&found->refs);
	}
	pthread_mutex_unlock(&lock);
	return found;
}

static void
remember_coverage(const TableUse *use, uint64_t generation, Coverage *coverage)
{
	Table *table = use->table;

	pthread_mutex_lock(&lock);
	if (table->generation == generation && !table->retired)
	{
		Coverage **place = coverage_place(table, &use->columns);

		if (place == NULL)
			place = &table->coverages[table->next_coverage++ % TABLE_COVERAGES];

		coverage_release(*place);
		ref_acquire(&coverage->refs);
		*place = coverage;
	}
	pthread_mutex_unlock(&lock);
}

/* Returns a reference to the table's coverage, or NULL. */
Coverage *
cache_cover(const TableUse *use, const TableAccess *access, Error *err)
{
	uint32_t  nsegments = segment_count(access->header->npages);
	Coverage *coverage = access->scans ? find_coverage(use, access) : NULL;
	Segment **segments;
	uint64_t  generation;

	if (coverage != NULL)
		return coverage;
	segments = calloc(nsegments + 1, sizeof(Segment *));
	if (segments == NULL)
	{
		(void) error_no_memory(err);
		return NULL;
	}

	pthread_mutex_lock(&lock);
	generation = use->table->generation;
	for (uint32_t number = 0; number < nsegments; number++)
		segments[number] = segment_acquire(table_segment(use->table, number));
	pthread_mutex_unlock(&lock);

	coverage = coverage_create(access, &use->columns, segments, err);
	if (coverage != NULL && access->scans)
		remember_coverage(use, generation, coverage);

	for (uint32_t number = 0; number < nsegments; number++)
		segment_release(segments[number]);
	free(segments);
	return coverage;
}

/*
 * Notes whether this query wants pages loaded, and returns how many in a row
 * have wanted that of the same columns; zero if there would be no room.
 */
uint32_t
cache_count_demand(const TableUse *use, bool wanted)
{
	Table	*table = use->table;
	uint32_t demand;

	pthread_mutex_lock(&lock);
	if (limit_bytes == 0 || (table->crowded_ns > room_made_ns &&
							 clock_ns() - table->crowded_ns < CROWDED_NS))
		wanted = false;
	demand = table->demand = wanted ? table->demand + 1 : 0;
	for (int i = 0; i < use->columns.count; i++)
	{
		Column *column = table_column(table, use->columns.ids[i]);

		if (column == NULL)
			continue;
		column->demand = wanted ? column->demand + 1 : 0;
		if (i == 0 || column->demand < demand)
			demand = column->demand;
	}
	pthread_mutex_unlock(&lock);
	return demand;
}

void
cache_count_hit(const TableUse *use)
{
	pthread_mutex_lock(&lock);
	for (int i = 0; i < use->columns.count; i++)
	{
		Column *column = table_column(use->table, use->columns.ids[i]);

		if (column != NULL)
			column->hits++;
	}
	pthread_mutex_unlock(&lock);
}

/* Returns a reference to the current version of a segment, or NULL. */
Segment *
cache_segment(const TableUse *use, uint32_t number)
{
	Segment *segment;

	pthread_mutex_lock(&lock);
	segment = segment_acquire(table_segment(use->table, number));
	pthread_mutex_unlock(&lock);
	return segment;
}

/*
 * Chooses the widths for a new piece, and yields what is now known of its
 * columns.  Neither ever narrows, so that few kernels serve a table.
 */
void
cache_widen(const TableUse *use, const PieceColumn *piece, uint8_t *widths,
			Summary *summaries)
{
	pthread_mutex_lock(&lock);
	for (int i = 0; i < use->columns.count; i++)
	{
		Column	replaced = {.summary = SUMMARY_EMPTY};
		Column *column = table_column(use->table, use->columns.ids[i]);
		int		width = summary_width(&piece[i].summary);

		if (column == NULL)
			column = &replaced;
		if (width > column->width)
			column->width = width;
		summary_merge(&column->summary, &piece[i].summary);
		widths[i] = column->width;
		summaries[i] = column->summary;
	}
	pthread_mutex_unlock(&lock);
}

/* Whether the chunks of "old" line up with those of "segment". */
static bool
can_combine(const Segment *old, const Segment *segment)
{
	return old != NULL &&
		   memcmp(&old->layout, &segment->layout, sizeof(RowLayout)) == 0 &&
		   segment_holds(old, &segment->pages, &segment->versions, &segment->layout);
}

/* What the table is to hold: "segment", and what is still good of the old one. */
static Segment *
combine(const Table *table, const Segment *old, const Segment *segment)
{
	Segment *result =
		segment_copy(can_combine(old, segment) ? old : segment, segment->nchunks);

	if (result == NULL)
		return NULL;
	result->stamp = segment->stamp;
	result->pages = segment->pages;
	for (int i = 0; i < segment->nchunks; i++)
	{
		if (segment_chunk(result, segment->chunks[i]->column) == NULL)
			segment_share_chunk(result, segment->chunks[i]);
	}
	for (int i = result->nchunks - 1; i >= 0; i--)
	{
		if (table_column(table, result->chunks[i]->column) == NULL)
			segment_drop_chunk(result, i);
	}
	return result;
}

static bool
keep_locked(const TableUse *use, uint32_t number, const Segment *segment)
{
	Table	*table = use->table;
	Segment *old = segment_acquire(table_segment(table, number));
	Segment *combined = combine(table, old, segment);
	bool	 kept = combined != NULL && table_set_segment(table, number, combined);

	if (kept && !evict_down_to(&tables, limit_bytes, use->evicts_before))
	{
		/* Go back to the old version, unless that is out of date. */
		table_set_segment(table, number, can_combine(old, segment) ? old : NULL);
		evict_down_to(&tables, limit_bytes, TICK_NEVER);
		table->crowded_ns = clock_ns();
		kept = false;
	}
	segment_release(combined);
	segment_release(old);
	return kept;
}

/*
 * Keeps the chunks of a newly loaded segment if there is room.  If another query
 * has loaded the same rows meanwhile, its chunks stay and these do not.
 */
bool
cache_keep(const TableUse *use, uint32_t number, const Segment *segment)
{
	bool kept;

	pthread_mutex_lock(&lock);
	kept = !use->table->retired && keep_locked(use, number, segment);
	pthread_mutex_unlock(&lock);
	return kept;
}

/* Records that these pages of "segment" are unchanged under a new stamp. */
void
cache_restamp(const TableUse *use, uint32_t number, const Segment *segment,
			  const Stamp *stamp, const PageSet *pages)
{
	Segment *copy = segment_copy(segment, 0);

	if (copy == NULL)
		return;
	copy->stamp = *stamp;
	copy->pages = *pages;

	pthread_mutex_lock(&lock);
	if (table_segment(use->table, number) == segment)
		table_set_segment(use->table, number, copy);
	pthread_mutex_unlock(&lock);
	segment_release(copy);
}

void
cache_set_limit(uint64_t new_limit_bytes)
{
	pthread_mutex_lock(&lock);
	if (new_limit_bytes > limit_bytes)
		room_made_ns = clock_ns();
	limit_bytes = new_limit_bytes;
	evict_down_to(&tables, limit_bytes, TICK_NEVER);
	pthread_mutex_unlock(&lock);
}

/* Forgets a relation of a database, in whatever file. */
void
cache_evict(const TableKey *key)
{
	pthread_mutex_lock(&lock);
	for (Table *table = LIST_FIRST(&tables), *next; table != NULL; table = next)
	{
		next = LIST_NEXT(table, link);
		if (table->key.database == key->database &&
			table->key.relation == key->relation)
			remove_table(table);
	}
	pthread_mutex_unlock(&lock);
	dictionaries_forget(key);
}

/*
 * When a table is dropped or rewritten, the commit empties its old file, and a
 * checkpoint removes it.  That shows on a standby too, and whether or not the
 * backend that did it had loaded the extension.
 */
static bool
file_is_gone(const Table *table)
{
	struct stat status;

	return stat(table->path, &status) == 0 ? status.st_size == 0 : errno == ENOENT;
}

void
cache_forget_dropped(void)
{
	Table **held;
	Table  *table;
	size_t	count = 0;

	pthread_mutex_lock(&lock);
	held = calloc(ntables + 1, sizeof(Table *));
	for (table = LIST_FIRST(&tables); held != NULL && table != NULL;
		 table = LIST_NEXT(table, link))
	{
		ref_acquire(&table->refs);
		held[count++] = table;
	}
	pthread_mutex_unlock(&lock);

	for (size_t i = 0; i < count; i++)
	{
		if (file_is_gone(held[i]))
		{
			pthread_mutex_lock(&lock);
			remove_table(held[i]);
			pthread_mutex_unlock(&lock);
		}
		table_release(held[i]);
	}
	free(held);
}

EngineStatus
cache_status(void)
{
	EngineStatus status;

	pthread_mutex_lock(&lock);
	status = (EngineStatus){.used_bytes = tables_size(), .limit_bytes = limit_bytes};
	pthread_mutex_unlock(&lock);
	return status;
}

/* The columns of a segment share the cost of its description. */
static ColumnStatus
column_status(const Table *table, const Column *column)
{
	ColumnStatus   status = {.table = table->key,
							 .attnum = column->key.attnum,
							 .table_pages = table->npages,
							 .hits = column->hits};
	DictionaryName name = table_dictionary_name(&table->key, &column->key);

	for (uint32_t number = 0; number < table->nsegments; number++)
	{
		const Segment *segment = table->segments[number];
		const Chunk	  *chunk = segment_chunk(segment, column->id);

		if (chunk == NULL)
			continue;
		status.pages += pageset_count(&segment->pages);
		status.size_bytes +=
			chunk->size_bytes + sizeof(Chunk) + sizeof(Segment) / segment->nchunks;
	}
	status.size_bytes += dictionary_share(&name, column->dictionary_id);
	return status;
}

/* Appends a ColumnStatus for each resident column in the database. */
void
cache_list(uint32_t database, WireWriter *out)
{
	Table  *table;
	Column *column;

	pthread_mutex_lock(&lock);
	LIST_FOREACH(table, &tables, link)
	{
		LIST_FOREACH(column, &table->columns, link)
		{
			ColumnStatus status;

			if (table->key.database != database || column->nchunks == 0)
				continue;
			status = column_status(table, column);
			wire_put(out, &status, 1);
		}
	}
	pthread_mutex_unlock(&lock);
}
