/*
 * cache.c
 *	  The resident segments of all tables.
 *
 * The cache knows nothing of transactions but the order of their numbers.  It keeps the
 * pages that loaders call settled until the journal strikes them out; see
 * src/pg/visibility.c for why that is enough.  Whatever it holds may be evicted at any
 * time: queries hold the segments that they use.
 */
#include "engine/cache.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "engine/eviction.h"
#include "engine/registry.h"

static Tick now;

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
		column->used_before = column->last_used;
		column->last_used = now;
		table->columns.ids[i] = column->id;
		table->columns.summaries[i] = column->summary;
		use->scales[i] = op_greater(int64_t, use->scales[i], column->key.scale);
	}
	return true;
}

/* A table that keeps nothing has no use for changes either. */
static bool
is_sealed(const Table *table, const TableRequest *request)
{
	return request->table.file.number == 0 ||
		   (request->seal.class_xmin != 0 &&
			memcmp(&request->seal, &table->seal, sizeof(Seal)) == 0);
}

/* All at one tick, so that no table of the query pushes out another. */
static bool
open_tables(CacheUse *use, const Request *request)
{
	Tick last_used = ++now;

	use->is_sealed = true;
	for (uint32_t i = 0; i < use->ntables; i++)
	{
		const TableAccess *access = &request->tables[i];
		Table			  *table = registry_open(access->header);

		if (table == NULL)
			return false;
		ref_acquire(&table->refs);
		use->tables[i].table = table;
		table->last_used = now;
		use->is_sealed &= is_sealed(table, access->header);
		if (!table_resize(table, access->header->npages) ||
			!open_columns(use, &use->tables[i], access->columns, &last_used))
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

	registry_lock();
	ok = open_tables(use, request);
	registry_unlock();
	return ok || error_no_memory(err);
}

void
cache_close(CacheUse *use)
{
	for (int i = 0; i < use->ncolumns; i++)
		dictionary_release(use->dictionaries[i]);
	for (uint32_t i = 0; i < use->ntables; i++)
	{
		if (use->tables[i].pending.count > 0)
		{
			registry_lock();
			pending_end(&use->tables[i].pending);
			registry_unlock();
		}
		table_release(use->tables[i].table);
	}
	free(use->tables);
}

/*
 * A table holds at most one coverage for a set of columns: an older one would be
 * out of date, and its batches take device memory.  Returns its place, or NULL.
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

/* Whether the query's coverage is that of every other query of the same pages. */
static bool
is_typical(const Table *table, const TableAccess *access)
{
	return access->scans &&
		   view_admits(access->view, table->ticket, table->newest_writer);
}

static Coverage *
find_coverage(const TableUse *use, const TableAccess *access)
{
	Coverage **place = coverage_place(use->table, &use->columns);

	if (place == NULL || (*place)->npages != access->header->npages ||
		!is_typical(use->table, access))
		return NULL;
	ref_acquire(&(*place)->refs);
	return *place;
}

static void
remember_coverage(const TableUse *use, const TableAccess *access, uint64_t generation,
				  Coverage *coverage)
{
	Table *table = use->table;

	registry_lock();
	if (table->generation == generation && !table->retired && is_typical(table, access))
	{
		Coverage **place = coverage_place(table, &use->columns);

		if (place == NULL)
			place = &table->coverages[table->next_coverage++ % TABLE_COVERAGES];

		coverage_release(*place);
		ref_acquire(&coverage->refs);
		*place = coverage;
	}
	registry_unlock();
}

/* Takes references.  "held" stays NULL if there is no memory. */
static Holdings
copy_holdings(const Table *table)
{
	Holdings holdings = {malloc((table_nheld(table) + 1) * sizeof(Held)), table->nbases,
						 table->npatches};

	for (uint32_t i = 0; holdings.held != NULL && i < table_nheld(table); i++)
	{
		if (i + PREFETCH_DISTANCE < table_nheld(table))
			__builtin_prefetch(table->held[i + PREFETCH_DISTANCE].segment);
		holdings.held[i] = table->held[i];
		segment_acquire(holdings.held[i].segment);
	}
	return holdings;
}

static void
release_holdings(const Holdings *holdings)
{
	for (uint32_t i = 0; i < holdings->nbases + holdings->npatches; i++)
		segment_release(holdings->held[i].segment);
	free(holdings->held);
}

/*
 * Returns a reference to the table's coverage, or NULL.  Unless the use is sealed, the
 * journal must have reached the view's position.  The loading of what the coverage
 * lacks counts as having begun.
 */
Coverage *
cache_cover(TableUse *use, const TableAccess *access, Error *err)
{
	Table	 *table = use->table;
	Holdings  holdings = {0};
	Coverage *coverage;
	uint64_t  generation;

	registry_lock();
	table_set_seal(table, &access->header->seal, access->view->position);
	generation = table->generation;
	coverage = find_coverage(use, access);
	if (coverage == NULL)
		holdings = copy_holdings(table);
	if ((coverage == NULL || coverage->offer.pages_to_keep > 0) &&
		use->pending.count == 0 && table->key.file.number != 0)
		table_expect(table, &use->pending, 0, segment_count(access->header->npages));
	registry_unlock();

	if (coverage != NULL)
		return coverage;
	if (holdings.held == NULL)
	{
		(void) error_no_memory(err);
		return NULL;
	}
	coverage = coverage_create(access, &use->columns, &holdings, err);
	if (coverage != NULL)
		remember_coverage(use, access, generation, coverage);
	release_holdings(&holdings);
	return coverage;
}

/*
 * Notes whether this query wants pages loaded, and returns how many in a row
 * have wanted that of the same columns; zero if there would be no room.  Only those
 * that lack the most count, since queries that need just the others are satisfied.
 */
uint32_t
cache_count_demand(const TableUse *use, bool wanted)
{
	Table	*table = use->table;
	uint32_t demand;
	uint32_t fewest_chunks = UINT32_MAX;

	registry_lock();
	if (eviction_is_crowded(table))
		wanted = false;
	demand = table->demand = wanted ? table->demand + 1 : 0;
	for (int i = 0; i < use->columns.count; i++)
	{
		Column *column = table_column(table, use->columns.ids[i]);

		if (column == NULL)
			continue;
		column->demand = wanted ? column->demand + 1 : 0;
		if (column->nchunks < fewest_chunks ||
			(column->nchunks == fewest_chunks && column->demand < demand))
		{
			fewest_chunks = column->nchunks;
			demand = column->demand;
		}
	}
	registry_unlock();
	return demand;
}

void
cache_count_hit(const TableUse *use)
{
	registry_lock();
	for (int i = 0; i < use->columns.count; i++)
	{
		Column *column = table_column(use->table, use->columns.ids[i]);

		if (column != NULL)
			column->hits++;
	}
	registry_unlock();
}

/*
 * Chooses the widths for a new piece, and yields what is now known of its
 * columns.  Neither ever narrows, so that few kernels serve a table.  But a patch's
 * values come from all over the table, and say nothing of what a base needs.
 */
void
cache_widen(const TableUse *use, const PieceColumn *piece, bool is_patch,
			uint8_t *widths, Summary *summaries)
{
	registry_lock();
	for (int i = 0; i < use->columns.count; i++)
	{
		Column	replaced = {.summary = SUMMARY_EMPTY};
		Column *column = table_column(use->table, use->columns.ids[i]);
		int		width = summary_width(&piece[i].summary);

		if (column == NULL)
			column = &replaced;
		width = op_greater(int, width, column->width);
		if (!is_patch)
			column->width = width;
		summary_merge(&column->summary, &piece[i].summary);
		widths[i] = width;
		summaries[i] = column->summary;
	}
	registry_unlock();
}

void
cache_set_limits(uint64_t limit_bytes, uint64_t host_limit_bytes)
{
	registry_lock();
	eviction_set_limits(limit_bytes, host_limit_bytes);
	registry_unlock();
}

/* Forgets a relation of a database, in whatever file. */
void
cache_evict(const TableKey *key)
{
	registry_lock();
	for (Table *table = LIST_FIRST(&registry), *next; table != NULL; table = next)
	{
		next = LIST_NEXT(table, link);
		if (table->key.file.database == key->file.database &&
			(key->relation == 0 || table->key.relation == key->relation))
			eviction_remove(table);
	}
	registry_unlock();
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
	size_t	ntables = 0;
	size_t	count = 0;

	registry_lock();
	LIST_FOREACH(table, &registry, link)
	{
		ntables++;
	}
	held = calloc(ntables + 1, sizeof(Table *));
	for (table = LIST_FIRST(&registry); held != NULL && table != NULL;
		 table = LIST_NEXT(table, link))
	{
		ref_acquire(&table->refs);
		held[count++] = table;
	}
	registry_unlock();

	for (size_t i = 0; i < count; i++)
	{
		if (file_is_gone(held[i]))
		{
			registry_lock();
			eviction_remove(held[i]);
			registry_unlock();
		}
		table_release(held[i]);
	}
	free(held);
}

EngineStatus
cache_status(void)
{
	EngineStatus status;

	registry_lock();
	status =
		(EngineStatus){.used_bytes = tables_size() - tables_movable_size(TIER_HOST),
					   .limit_bytes = eviction_limit(),
					   .host_bytes = tables_movable_size(TIER_HOST),
					   .host_limit_bytes = eviction_host_limit()};
	registry_unlock();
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

	for (uint32_t index = 0; index < table_nheld(table); index++)
	{
		const Held	*held = &table->held[index];
		const Chunk *own = segment_chunk(held->segment, column->id);
		PageSet		 pages = held_pages(held, &column->id, 1);

		if (own == NULL)
			continue;
		status.pages += pageset_count(&pages);
		status.size_bytes +=
			chunk_size(own) + SEGMENT_OWN_BYTES / held->segment->nchunks;
	}

	/* Patches may have a page twice. */
	status.pages = op_lesser(uint64_t, status.pages, table->npages);
	status.dictionary = column->key.dictionary;
	status.dictionary_bytes = dictionary_share(&name, column->dictionary_id);
	return status;
}

/* Appends a ColumnStatus for each resident column in the database. */
void
cache_list(uint32_t database, WireWriter *out)
{
	Table  *table;
	Column *column;

	registry_lock();
	LIST_FOREACH(table, &registry, link)
	{
		LIST_FOREACH(column, &table->columns, link)
		{
			ColumnStatus status;

			if (table->key.file.database != database || column->nchunks == 0)
				continue;
			status = column_status(table, column);
			wire_put(out, &status, 1);
		}
	}
	registry_unlock();
}
