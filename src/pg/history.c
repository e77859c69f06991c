/*
 * history.c
 *	  How a query has fared lately in this backend.
 *
 * After its n-th fault in a row, a query goes straight to the stock plan 2^n - 2 times.
 * And since the planner can be wrong by any factor, what the stock plan has really taken
 * is kept too.  The engine counts the repeats of a query on one table, but those on a
 * table that is made anew each time show only here.
 *
 * Each backend remembers a few queries by a hash; forgetting or confusing one only
 * costs time.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "pg/history.h"

#define MAX_FAULTS 8

typedef struct History
{
	uint32 key;
	int	   nfaults;
	int	   nskips; /* left */
	uint32 nrepeats;
	double stock_us;
} History;

static History entries[64];

/* Of the root's program. */
uint32
gpuq6_history_key(const Program *program)
{
	uint32 hash = 0;

	for (Program **each = &program->peers[1]; *each != NULL; each++)
	{
		const IrCounts *counts = &(*each)->plan.counts;

		hash = hash_combine(hash, hash_bytes_uint32((*each)->rel->relid));
		for (int i = 0; i < counts->ncolumns; i++)
			hash =
				hash_combine(hash, hash_bytes_uint32((*each)->columns[i]->key.attnum));
		for (int i = 0; i < counts->naccumulators; i++)
			hash = hash_combine(hash, (*each)->accumulators[i].kind);
		hash = hash_combine(hash, counts->nargs);
	}
	return hash;
}

static History *
history_of(uint32 key)
{
	History *entry = &entries[key % lengthof(entries)];

	if (entry->key != key)
		*entry = (History){key};
	return entry;
}

bool
gpuq6_history_skips(uint32 key)
{
	History *entry = history_of(key);

	if (entry->nskips == 0)
		return false;
	entry->nskips--;
	return true;
}

void
gpuq6_record_outcome(uint32 key, bool answered)
{
	History *entry = history_of(key);

	entry->nfaults = answered ? 0 : Min(entry->nfaults + 1, MAX_FAULTS);
	entry->nskips = answered ? 0 : (1 << entry->nfaults) - 2;
}

void
gpuq6_record_stock_us(uint32 key, double stock_us)
{
	history_of(key)->stock_us = stock_us;
}

/* Zero if it is not known. */
double
gpuq6_recorded_stock_us(uint32 key)
{
	return history_of(key)->stock_us;
}

/* Counts a run of the same row logic, on whatever table, and returns the count. */
uint32
gpuq6_count_repeat(const Program *program)
{
	const IrPlan *plan = &program->plan;

	return ++history_of(hash_bytes((const unsigned char *) plan->exprs,
								   plan->counts.nexprs * (int) sizeof(IrExpr)))
				 ->nrepeats;
}
