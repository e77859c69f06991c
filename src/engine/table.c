/*
 * table.c
 *	  What the cache knows of one table: its columns and its current segments.
 *
 * A page may be current in its range's base and in patches, with different columns.
 * Every change of what is held goes through table_set(), which keeps the accounts and
 * discards the coverages made from the old state.
 */
#include "engine/table.h"

#include <stdlib.h>

#include "common/clock.h"

static uint64_t used_bytes;
static uint64_t movable_bytes[NTIERS];
static ColumnId last_column_id;

uint64_t
tables_size(void)
{
	return used_bytes + dictionaries_size();
}

uint64_t
tables_movable_size(Tier tier)
{
	return movable_bytes[tier];
}

Table *
table_create(const TableRequest *request)
{
	Table *table = calloc(1, sizeof(Table));

	if (table == NULL)
		return NULL;
	table->key = request->table;
	atomic_init(&table->refs, 1);
	memcpy(table->path, request->path, sizeof(table->path));
	return table;
}

static void
drop_coverages(Table *table)
{
	table->generation++;
	for (int i = 0; i < TABLE_COVERAGES; i++)
	{
		coverage_release(table->coverages[i]);
		table->coverages[i] = NULL;
	}
}

/* Queries that still hold the table go on, but nothing more is kept for it. */
void
table_retire(Table *table)
{
	table->retired = true;
	table_forget(table);
	drop_coverages(table);
}

/* Needs no lock: the last holder of a table is alone with it. */
void
table_release(Table *table)
{
	Column *column;

	if (table == NULL || !ref_release(&table->refs))
		return;
	while ((column = LIST_FIRST(&table->columns)) != NULL)
	{
		LIST_FIRST(&table->columns) = LIST_NEXT(column, link);
		free(column);
	}
	free(table->held);
	free(table->patched);
	free(table);
}

/* NULL if the column has been replaced by another definition. */
Column *
table_column(const Table *table, ColumnId id)
{
	Column *column;

	LIST_FOREACH(column, &table->columns, link)
	{
		if (column->id == id)
			return column;
	}
	return NULL;
}

static void
drop_column(Table *table, Column *column)
{
	for (uint32_t index = table_nheld(table); index-- > 0;)
		table_drop_chunk(table, index, column->id);
	LIST_REMOVE(column, link);
	free(column);
}

/* Queries can ask for any number of derived columns.  Drops the oldest empty ones. */
static void
forget_idle_derivations(Table *table)
{
	int nidle = 0;

	for (Column *each = LIST_FIRST(&table->columns), *next; each != NULL; each = next)
	{
		next = LIST_NEXT(each, link);
		if (each->key.derivation.digest[0] != 0 && each->nchunks == 0 &&
			each->last_used != table->last_used && ++nidle > IR_MAX_COLUMNS)
			drop_column(table, each);
	}
}

/*
 * Finds or adds the column.  The result may have a greater scale than the key,
 * and then the query must adopt that.  A column of the same attribute that
 * differs in any other way is out of date, and is dropped.
 */
Column *
table_open_column(Table *table, const ColumnKey *key, uint64_t dictionary_id)
{
	Column *column;

	LIST_FOREACH(column, &table->columns, link)
	{
		if (!columns_are_alike(&column->key, key) ||
			column->key.dictionary.relation != key->dictionary.relation)
			continue;
		if (memcmp(&column->key, key, offsetof(ColumnKey, scale)) == 0 &&
			column->key.scale >= key->scale && column->dictionary_id == dictionary_id)
			return column;
		drop_column(table, column);
		break;
	}

	forget_idle_derivations(table);
	column = calloc(1, sizeof(Column));
	if (column == NULL)
		return NULL;
	column->key = *key;
	column->id = ++last_column_id;
	column->dictionary_id = dictionary_id;
	column->summary = SUMMARY_EMPTY;
	LIST_INSERT_HEAD(&table->columns, column, link);
	return column;
}

DictionaryName
table_dictionary_name(const TableKey *table, const ColumnKey *key)
{
	return (DictionaryName){table->file.database, key->type, key->dictionary,
							key->derivation};
}

static bool
reserve_held(Table *table, uint32_t count)
{
	Held *held;

	if (count <= table->max_held)
		return true;
	held = reallocarray(table->held, count + count / 4, sizeof(Held));
	if (held == NULL)
		return false;
	table->held = held;
	table->max_held = count + count / 4;
	return true;
}

static bool
add_bases(Table *table, uint32_t nbases)
{
	uint32_t nadded = nbases - table->nbases;
	PageSet *patched = reallocarray(table->patched, nbases, sizeof(PageSet));

	if (patched != NULL)
		table->patched = patched;
	if (patched == NULL || !reserve_held(table, nbases + table->npatches))
		return false;
	memmove(&table->held[nbases], &table->held[table->nbases],
			table->npatches * sizeof(Held));
	memset(&table->held[table->nbases], 0, nadded * sizeof(Held));
	memset(&table->patched[table->nbases], 0, nadded * sizeof(PageSet));
	table->nbases = nbases;
	return true;
}

bool
table_resize(Table *table, uint32_t npages)
{
	uint32_t nbases = segment_count(npages);

	for (uint32_t number = nbases; number < segment_count(table->npages); number++)
		table_set(table, number, NULL);
	if (nbases > table->nbases && !add_bases(table, nbases))
		return false;
	table->npages = npages;
	return true;
}

static void
count_segment(Table *table, const Segment *segment, int sign)
{
	if (segment == NULL)
		return;
	table->nsegments += sign;
	used_bytes += sign * segment_size(segment);
	for (int i = 0; i < segment->nchunks; i++)
	{
		const Chunk	  *chunk = &segment->chunks[i];
		Column		  *column = table_column(table, chunk->column);
		DictionaryName name = table_dictionary_name(&table->key, &column->key);

		if (!segment->is_patch && chunk->size_bytes > 0)
		{
			movable_bytes[chunk_tier(chunk)] += sign * chunk->size_bytes;
			column->nmovable[chunk_tier(chunk)] += sign;
		}
		column->nchunks += sign;
		if (column->dictionary_id != 0 && column->nchunks == (sign > 0))
			dictionary_pin(&name, column->dictionary_id, sign);
	}
}

/*
 * Takes a reference of its own to the segment, all of whose chunks must be of the
 * table's columns.  NULL, or one without current pages, removes what is there; later
 * patches then move down.
 */
void
table_set(Table *table, uint32_t index, const Held *held)
{
	Held	*place = &table->held[index];
	Segment *old = place->segment;

	*place = held != NULL && !pageset_is_empty(&held->current) ? *held : (Held){0};
	if (place->segment != NULL || old != NULL)
		drop_coverages(table);
	if (place->segment != old)
	{
		count_segment(table, segment_acquire(place->segment), 1);
		count_segment(table, old, -1);
		segment_release(old);
	}
	if (place->segment != NULL)
	{
		table->ticket = op_greater(uint64_t, table->ticket, place->segment->ticket);
		table->newest_writer =
			op_greater(uint64_t, table->newest_writer, place->segment->newest_writer);
	}
	else if (index >= table->nbases)
		memmove(place, place + 1,
				(table->nbases + --table->npatches - index) * sizeof(Held));
}

bool
table_add_patch(Table *table, const Held *patch)
{
	uint32_t index = table_nheld(table);

	if (!reserve_held(table, index + 1))
		return false;
	PAGESET_FOREACH(page, &patch->current)
	{
		uint32_t block = patch->segment->places->blocks.of[page];

		pageset_add(&table->patched[block / SEGMENT_PAGES],
					(int) (block % SEGMENT_PAGES));
	}
	table->held[index] = (Held){0};
	table->npatches++;
	table->patched_ns = clock_ns();
	table_set(table, index, patch);
	return true;
}

/* A segment goes with its last chunk, or if there is no memory to copy it. */
void
table_drop_chunk(Table *table, uint32_t index, ColumnId column)
{
	Held rest = table->held[index];

	if (segment_chunk(rest.segment, column) == NULL)
		return;
	rest.segment =
		rest.segment->nchunks > 1 ? segment_without(rest.segment, &column, 1) : NULL;
	table_set(table, index, rest.segment != NULL ? &rest : NULL);
	segment_release(rest.segment);
}

static void
strike_held(Table *table, uint32_t index, int page)
{
	Held rest;

	if (!pageset_has(&table->held[index].current, page))
		return;
	rest = table->held[index];
	pageset_remove(&rest.current, page);
	table_set(table, index, &rest);
}

static void
strike_pending(Pending *pending, uint32_t number, int page)
{
	if (number - pending->first >= pending->count)
		return;
	if (pending->changed == NULL)
		pending->changed = calloc(pending->count, sizeof(PageSet));
	if (pending->changed != NULL)
		pageset_add(&pending->changed[number - pending->first], page);
	else
		pending->spoiled = true;
}

/* Notes that a page has changed. */
void
table_strike(Table *table, uint32_t block)
{
	uint32_t number = block / SEGMENT_PAGES;
	int		 page = (int) (block % SEGMENT_PAGES);
	Pending *pending;

	if (number >= table->nbases)
		return;
	LIST_FOREACH(pending, &table->pending, link)
	{
		strike_pending(pending, number, page);
	}
	strike_held(table, number, page);
	if (!pageset_has(&table->patched[number], page))
		return;

	pageset_remove(&table->patched[number], page);
	for (uint32_t index = table_nheld(table); index-- > table->nbases;)
	{
		const Segment *patch = table->held[index].segment;
		int			   place = segment_search(patch, block);

		if (patch->places->blocks.of[place] == block)
			strike_held(table, index, place);
	}
}

/* Notes that any page may have changed. */
void
table_forget(Table *table)
{
	Pending *pending;

	LIST_FOREACH(pending, &table->pending, link)
	{
		pending->spoiled = true;
	}
	for (uint32_t index = table_nheld(table); index-- > 0;)
		table_set(table, index, NULL);
}

/*
 * The same, up to this position, except that a query with the seal would know better.
 */
void
table_miss_changes(Table *table, uint64_t position)
{
	table->missed_until =
		table->seal.class_xmin != 0 && table->nsegments > 0 ? position : 0;
	if (table->missed_until == 0)
		table_forget(table);
}

/*
 * For a query that has the same seal, or has had the changes noted up to its position.
 */
void
table_set_seal(Table *table, const Seal *seal, uint64_t position)
{
	bool is_same = memcmp(seal, &table->seal, sizeof(Seal)) == 0;

	if (table->missed_until != 0 && !is_same)
		table_forget(table);
	if (position >= table->missed_until || !is_same)
		table->missed_until = 0;
	table->seal = *seal;
}

/* From now until pending_end(), changes of these ranges are noted there too. */
void
table_expect(Table *table, Pending *pending, uint32_t first, uint32_t count)
{
	*pending = (Pending){.first = first, .count = count, .spoiled = table->retired};
	if (count > 0)
		LIST_INSERT_HEAD(&table->pending, pending, link);
}

/* Of the segment's pages, which must be among those expected. */
PageSet
pending_unchanged(const Pending *pending, const Segment *segment)
{
	PageSet pages = segment->pages;

	if (pending->spoiled)
		return (PageSet){0};
	if (pending->changed == NULL)
		return pages;
	PAGESET_FOREACH(page, &segment->pages)
	{
		uint32_t block = segment->places->blocks.of[page];

		if (pageset_has(&pending->changed[block / SEGMENT_PAGES - pending->first],
						(int) (block % SEGMENT_PAGES)))
			pageset_remove(&pages, page);
	}
	return pages;
}

void
pending_end(Pending *pending)
{
	if (pending->count > 0)
		LIST_REMOVE(pending, link);
	free(pending->changed);
	*pending = (Pending){0};
}
