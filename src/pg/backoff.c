/*
 * backoff.c
 *	  Not trying again and again a query that keeps faulting.
 *
 * After its n-th fault in a row, a query goes straight to the stock plan 2^n - 2
 * times.  Each backend remembers a few queries by a hash; forgetting or confusing
 * one only costs time.
 */
#include "postgres.h"

#include "common/hashfn.h"


#include "pg/backoff.h"

#define MAX_FAULTS 8

typedef struct Backoff
{
	uint32 hash;
	int	   nfaults;
	int	   nskips; /* left */
} Backoff;

static Backoff entries[64];

uint32
gpuq6_backoff_key(const Program *program)
{
	uint32 hash = hash_bytes_uint32(program->rel->relid);

	for (int i = 0; i < program->plan.counts.ncolumns; i++)
		hash = hash_combine(hash, hash_bytes_uint32(program->columns[i]->key.attnum));
	for (int i = 0; i < program->plan.counts.naccumulators; i++)
		hash = hash_combine(hash, program->accumulators[i].kind);
	return hash_combine(hash, program->plan.counts.nargs);
}

bool
gpuq6_backoff_skips(uint32 hash)
{
	Backoff *entry = &entries[hash % lengthof(entries)];

	if (entry->hash != hash || entry->nskips == 0)
		return false;
	entry->nskips--;
	return true;
}

void
gpuq6_backoff_record(uint32 hash, bool answered)
{
	Backoff *entry = &entries[hash % lengthof(entries)];
	int		 nfaults = entry->hash == hash ? Min(entry->nfaults + 1, MAX_FAULTS) : 1;

	if (!answered)
		*entry = (Backoff){hash, nfaults, (1 << nfaults) - 2};
	else if (entry->hash == hash)
		*entry = (Backoff){0};
}
