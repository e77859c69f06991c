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
 * The caller holds the registry's lock.
 */
#include "engine/eviction.h"

#include "common/clock.h"
#include "engine/registry.h"

#define TICK_NEVER UINT64_MAX

/* For how long a table that did not fit is not loaded on speculation. */
#define CROWDED_NS (300 * NS_PER_SECOND)

/* Holes take up about this share of the host's slabs. */
#define HOLES_SHARE 16

static uint64_t limit_bytes;
static uint64_t host_limit_bytes;
static uint64_t room_made_ns; /* when memory last became free, other than by eviction */

typedef struct Victim
{
	Table *table;
	Tick   last_used;
} Victim;

/* A table can have segments without columns, for count(*). */
static Victim
choose_victim(void)
{
	Victim	victim = {.last_used = TICK_NEVER};
	Table  *table;
	Column *column;

	LIST_FOREACH(table, &registry, link)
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
evict_from_segment(Victim victim, uint32_t index)
{
	Column *column;

	/* Then no column of the table has been used since, and none is older. */
	if (victim.table->last_used == victim.last_used)
	{
		table_set(victim.table, index, NULL);
		return;
	}
	LIST_FOREACH(column, &victim.table->columns, link)
	{
		if (column->last_used == victim.last_used)
			table_drop_chunk(victim.table, index, column->id);
	}
}

/* Whether it would be, even with the most moved to the host that can be. */
static bool
is_over_limit(void)
{
	uint64_t movable_bytes =
		tables_movable_size(TIER_DEVICE) + tables_movable_size(TIER_HOST);

	return tables_size() -
			   op_lesser(uint64_t, movable_bytes,
						 host_limit_bytes - host_limit_bytes / HOLES_SHARE) >
		   limit_bytes;
}

/* Evicts what was last used before "unused_since", and says if that was enough. */
bool
eviction_make_room(Tick unused_since)
{
	while (is_over_limit())
	{
		Victim victim = choose_victim();

		if (victim.table == NULL || victim.last_used >= unused_since)
			return false;
		for (uint32_t index = table_nheld(victim.table); index > 0 && is_over_limit();
			 index--)
			evict_from_segment(victim, index - 1);
	}
	return true;
}

/* After the table has taken back a segment for which no room could be made. */
void
eviction_give_up(Table *table)
{
	eviction_make_room(TICK_NEVER);
	table->crowded_ns = clock_ns();
}

/* Whether loading more of the table is likely to be in vain. */
bool
eviction_is_crowded(const Table *table)
{
	return limit_bytes == 0 || (table->crowded_ns > room_made_ns &&
								clock_ns() - table->crowded_ns < CROWDED_NS);
}

void
eviction_remove(Table *table)
{
	if (table->nsegments > 0)
		room_made_ns = clock_ns();
	registry_remove(table);
}

uint64_t
eviction_limit(void)
{
	return limit_bytes;
}

uint64_t
eviction_host_limit(void)
{
	return host_limit_bytes;
}

void
eviction_set_limits(uint64_t new_limit_bytes, uint64_t new_host_limit_bytes)
{
	if (new_limit_bytes > limit_bytes)
		room_made_ns = clock_ns();
	limit_bytes = new_limit_bytes;
	host_limit_bytes = new_host_limit_bytes;
	eviction_make_room(TICK_NEVER);
}
