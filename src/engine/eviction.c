/*
 * eviction.c
 *	  Choosing what leaves the cache.
 *
 * The least recently used columns go first, from the end of their table and no
 * more than is needed.  Columns that were last used together lose the same
 * segments, since a query has no use for a segment that lacks any of them.
 *
 * Plain LRU gains nothing once the working set exceeds the limit: each query
 * evicts what the next one needs.  So a query may evict only what has not been
 * used since its own columns were last asked for.  Tables that are queried in
 * turn then leave each other alone, each keeping the part that it has.
 *
 * The caller holds the cache's lock.
 */
#include "engine/eviction.h"

typedef struct Victim
{
	Table *table;
	Tick   last_used;
} Victim;

/* A table can have segments without columns, for count(*). */
static Victim
choose_victim(TableList *tables)
{
	Victim	victim = {.last_used = TICK_NEVER};
	Table  *table;
	Column *column;

	LIST_FOREACH(table, tables, link)
	{
		if (table->nsegments > 0 && table->last_used < victim.last_used)
			victim = (Victim){table, table->last_used};
		LIST_FOREACH(column, &table->columns, link)
		{
			if (column->nchunks > 0 && column->last_used < victim.last_used)
				victim = (Victim){table, column->last_used};
		}
	}
	return victim;
}

static void
evict_from_segment(Victim victim, uint32_t number)
{
	Column *column;

	/* Then no column of the table has been used since, and none is older. */
	if (victim.table->last_used == victim.last_used)
	{
		table_set_segment(victim.table, number, NULL);
		return;
	}
	LIST_FOREACH(column, &victim.table->columns, link)
	{
		if (column->last_used == victim.last_used)
			table_drop_chunk(victim.table, number, column->id);
	}
}

/* Evicts what was last used before "unused_since", and says if that was enough. */
bool
evict_down_to(TableList *tables, uint64_t size_bytes, Tick unused_since)
{
	while (tables_size() > size_bytes)
	{
		Victim victim = choose_victim(tables);

		if (victim.table == NULL || victim.last_used >= unused_since)
			return false;
		for (uint32_t number = victim.table->nsegments;
			 number > 0 && tables_size() > size_bytes; number--)
			evict_from_segment(victim, number - 1);
	}
	return true;
}
