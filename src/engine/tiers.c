/*
 * tiers.c
 *	  Moving resident columns between the device and host memory.
 *
 * Eviction keeps the cache within the sum of both limits, and everything enters it on
 * the device.  When that is over its own limit, the least recently used columns move
 * DOWN to pinned host memory, a range at a time.  Kernels read them there over the bus,
 * so nothing else knows of the difference.  Patches are small and short-lived, and
 * never move.
 *
 * Columns move UP when there is room.  Room is made for them by the rule of eviction.c:
 * at the cost of those that have not been used since before their last two queries.
 *
 * A move holds the registry's lock only at its start and its end.
 */
#include "engine/tiers.h"

#include "engine/eviction.h"
#include "engine/registry.h"

/* The columns of a table that were last used together. */
typedef struct Cohort
{
	Table *table; /* NULL for none */
	Tick   last_used;
	Tick   used_before;
} Cohort;

typedef struct Move
{
	Cohort	 cohort;
	Tier	 to;
	bool	 is_needed; /* so that what cannot move is dropped */
	uint32_t number;
	Segment *base;
	size_t	 size_bytes;
	int		 ncolumns;
	ColumnId columns[IR_MAX_COLUMNS];
} Move;

/* The least recently used on the device, or the most recently used on the host. */
static Cohort
choose_cohort(Tier tier)
{
	Cohort	best = {0};
	Table  *table;
	Column *column;

	LIST_FOREACH(table, &registry, link)
	{
		LIST_FOREACH(column, &table->columns, link)
		{
			if (column->nmovable[tier] > 0 &&
				(best.table == NULL ||
				 (tier == TIER_HOST ? column->last_used > best.last_used
									: column->last_used < best.last_used)))
				best = (Cohort){table, column->last_used, column->used_before};
		}
	}
	return best;
}

/* False if the range has nothing to move. */
static bool
aim_at(Move *move, uint32_t number)
{
	Table *table = move->cohort.table;

	move->number = number;
	move->base = table->held[number].segment;
	move->size_bytes = move->ncolumns = 0;
	for (int i = 0; move->base != NULL && i < move->base->nchunks; i++)
	{
		const Chunk *chunk = &move->base->chunks[i];

		if (chunk->size_bytes > 0 && chunk_tier(chunk) != move->to &&
			table_column(table, chunk->column)->last_used == move->cohort.last_used &&
			move->ncolumns < IR_MAX_COLUMNS)
		{
			move->columns[move->ncolumns++] = chunk->column;
			move->size_bytes += chunk->size_bytes;
		}
	}
	return move->ncolumns > 0;
}

/* Goes round the table from where the last move was. */
static bool
aim_at_next(Move *move)
{
	Table *table = move->cohort.table;

	for (uint32_t i = 0; table != NULL && i < table->nbases; i++)
	{
		table->last_moved = (table->last_moved + 1) % table->nbases;
		if (aim_at(move, table->last_moved))
			return true;
	}
	return false;
}

static void
drop_chunks(const Move *move)
{
	for (int i = 0; i < move->ncolumns; i++)
		table_drop_chunk(move->cohort.table, move->number, move->columns[i]);
	eviction_give_up(move->cohort.table);
}

/*
 * The caller holds the lock, which this lets go of for a while.  False if it is in
 * vain.
 */
static bool
carry_out(const Move *move)
{
	Table	*table = move->cohort.table;
	Segment *moved;
	Error	 err;

	ref_acquire(&table->refs);
	segment_acquire(move->base);
	registry_unlock();
	moved = segment_moved(move->base, move->columns, move->ncolumns, move->to, &err);
	registry_lock();

	if (table->held[move->number].segment == move->base && moved != NULL)
		table_set(table, move->number,
				  &(Held){moved, table->held[move->number].current});
	else if (table->held[move->number].segment == move->base && move->is_needed)
		drop_chunks(move);
	segment_release(moved);
	segment_release(move->base);
	table_release(table);
	return moved != NULL || move->is_needed;
}

static bool
is_over_limit(size_t more_bytes)
{
	return eviction_host_limit() > 0 &&
		   tables_size() - tables_movable_size(TIER_HOST) + more_bytes >
			   eviction_limit();
}

/*
 * Prefers the range that has just been loaded to others of the same age: the query
 * holds those that it found resident, so to move them would free nothing.
 */
static bool
aim_for(Move *move, Table *table, uint32_t number)
{
	move->cohort = choose_cohort(TIER_DEVICE);
	if (move->cohort.table == table && aim_at(move, number))
		return true;
	if (move->cohort.last_used < table->last_used)
		return aim_at_next(move);
	move->cohort = (Cohort){table, table->last_used};
	return aim_at(move, number);
}

/* After this range has been put on the device. */
void
tiers_make_room_for(Table *table, uint32_t number)
{
	Move move = {.to = TIER_HOST, .is_needed = true};

	registry_lock();
	while (is_over_limit(0) && aim_for(&move, table, number))
		carry_out(&move);
	registry_unlock();
}

static bool
is_loading(const Cohort *cohort)
{
	return cohort->table != NULL && !LIST_EMPTY(&cohort->table->pending);
}

/* Makes one move, and says whether there was any to make. */
bool
tiers_balance(void)
{
	Move down = {.to = TIER_HOST};
	Move up = {.to = TIER_DEVICE};
	bool has_moved = false;

	registry_lock();
	down.is_needed = is_over_limit(0);
	if (down.is_needed || tables_movable_size(TIER_HOST) > 0)
	{
		down.cohort = choose_cohort(TIER_DEVICE);
		up.cohort = choose_cohort(TIER_HOST);
	}
	if (down.is_needed)
		has_moved = !is_loading(&down.cohort) && aim_at_next(&down) && carry_out(&down);
	else if (aim_at_next(&up))
		has_moved = !is_over_limit(up.size_bytes)
						? carry_out(&up)
						: down.cohort.last_used < up.cohort.used_before &&
							  aim_at_next(&down) && carry_out(&down);
	registry_unlock();
	return has_moved;
}
