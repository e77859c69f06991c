/*
 * seal.c
 *	  Knowing from the visibility map that a table has not changed.
 *
 * A query of a table that nobody writes should not wait for the WAL of others.  Every
 * change to an all-visible page clears its bit in the visibility map (VM), and setting
 * a bit always advances the LSN of its VM page.  So if two queries both find all bits
 * set, and the same sum of those LSNs, no page changed between them.  The changes that
 * were noted for the first then do for the second, even if later WAL has been lost.
 *
 * A bit that is cleared after it was read hides nothing that the snapshot could see,
 * just as for an index-only scan.  And no bit is set over a change that a snapshot in
 * use does not see, so the first query's position covers all that its seal does.
 *
 * With wal_level = minimal a table filled by COPY FREEZE has no LSNs at all, and its
 * file's number can be used again.  So the xmin of its pg_class row is part of a seal.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/visibilitymap.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "pg/seal.h"

/* The layout of a VM page, which visibilitymap.c keeps to itself. */
#define MAP_BYTES (BLCKSZ - MAXALIGN(SizeOfPageHeaderData))
#define MAP_WORDS (MAP_BYTES / sizeof(uint64))
#define MAP_PAGES (MAP_BYTES * BITS_PER_BYTE / BITS_PER_HEAPBLOCK)
#define PAGES_PER_WORD (64 / BITS_PER_HEAPBLOCK)
#define VISIBLE_BITS UINT64CONST(0x5555555555555555)

StaticAssertDecl(VISIBILITYMAP_ALL_VISIBLE == 1,
				 "VISIBLE_BITS must select all-visible");

/* A table is extended by at most 512 pages at a time. */
#define MAX_UNUSED_PAGES 1024

static TransactionId
class_row_xmin(Relation rel)
{
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(RelationGetRelid(rel)));
	TransactionId xmin;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for relation %u", RelationGetRelid(rel));
	xmin = HeapTupleHeaderGetRawXmin(tuple->t_data);
	ReleaseSysCache(tuple);
	return xmin;
}

/* How many bits are set before the first that is not. */
static uint32
count_leading_bits(const uint64 *map)
{
	uint32 word = 0;

	while (word + 4 <= MAP_WORDS &&
		   (~(map[word] & map[word + 1] & map[word + 2] & map[word + 3]) &
			VISIBLE_BITS) == 0)
		word += 4;
	for (; word < MAP_WORDS; word++)
	{
		if (~map[word] & VISIBLE_BITS)
			return word * PAGES_PER_WORD +
				   __builtin_ctzll(~map[word] & VISIBLE_BITS) / BITS_PER_HEAPBLOCK;
	}
	return MAP_PAGES;
}

/*
 * Adds the all-visible pages at the start of the next VM page to the seal, and says
 * whether that was all of them.  The LSN and the bits must be read under the same lock.
 */
static bool
extend_seal(Seal *seal, Relation rel)
{
	Buffer buffer = InvalidBuffer;
	uint32 count;

	/* Pins the VM page if there is one, and never extends the map. */
	(void) visibilitymap_get_status(rel, seal->npages, &buffer);
	if (!BufferIsValid(buffer))
		return false;
	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	seal->map_lsns += BufferGetLSNAtomic(buffer);
	count = count_leading_bits((const uint64 *) PageGetContents(BufferGetPage(buffer)));
	UnlockReleaseBuffer(buffer);
	seal->npages += count;
	return count == MAP_PAGES;
}

/*
 * Bulk loading leaves unused pages at the end of a table, which VACUUM never makes
 * all-visible.  Rows put there from now on are too new for the snapshot.
 */
static bool
pages_are_unused(Relation rel, BlockNumber first, BlockNumber end)
{
	bool unused = end - first <= MAX_UNUSED_PAGES;

	for (BlockNumber block = first; unused && block < end; block++)
	{
		Buffer buffer = ReadBuffer(rel, block);

		LockBuffer(buffer, BUFFER_LOCK_SHARE);
		unused = PageIsNew(BufferGetPage(buffer));
		UnlockReleaseBuffer(buffer);
	}
	return unused;
}

/* If the table has a seal, its unused pages are taken off *npages. */
Seal
gpuq6_seal_table(Relation rel, uint32 *npages)
{
	Seal seal = {.class_xmin = class_row_xmin(rel)};

	while (seal.npages < *npages && extend_seal(&seal, rel))
		CHECK_FOR_INTERRUPTS();
	seal.npages = Min(seal.npages, *npages);
	if (!pages_are_unused(rel, seal.npages, *npages))
		return (Seal){0};
	*npages = seal.npages;
	return seal;
}
