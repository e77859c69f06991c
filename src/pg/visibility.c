/*
 * visibility.c
 *	  When resident rows may stand in for a page.
 *
 * Only all-visible pages are kept, since their rows are the same for every
 * snapshot.  Every change to such a page clears its bit in the visibility map
 * (VM).  The bit alone proves nothing, because an update and a VACUUM set it
 * again; but setting a bit always advances the LSN of its VM page.  So:
 *
 * - A segment lies within one VM page, whose LSN is its STAMP.  If the stamp is
 *	 what it was before the segment's pages were read, no bit has been set since,
 *	 and each page whose bit is still set is unchanged.  A query uses resident
 *	 rows for just those pages, and reads all others under its snapshot.
 *
 * - A page's VERSION is its own LSN, provided that its bit was set and that
 *	 PD_ALL_VISIBLE is set under the content lock.  Under another stamp, a page
 *	 stays resident if its version is the same.  The flag matters: a row inserted
 *	 between reading the VM and reading the page may be invisible to the reader,
 *	 and a later VACUUM sets the bit again without giving the page a new LSN.
 *
 * - With wal_level = minimal a table filled by COPY FREEZE has no LSNs at all,
 *	 and its file number can be used again.  So the xmin of its pg_class row is
 *	 part of each stamp, and stands in for a page's LSN of zero.
 *
 * The order is: table lock and snapshot, block count, VM, heap pages.  A bit
 * that is cleared after the snapshot was taken hides nothing that the snapshot
 * could see, just as for an index-only scan.  All of this holds on a standby,
 * where PD_ALL_VISIBLE is trusted only together with the bit.
 *
 * The engine compares stamps and versions for equality, and knows no more.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/parallel.h"
#include "access/tableam.h"
#include "access/visibilitymap.h"
#include "access/xact.h"
#include "catalog/catalog.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/datum.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "pg/compat.h"
#include "pg/visibility.h"

/* The layout of a VM page, which visibilitymap.c keeps to itself. */
#define MAP_BYTES (BLCKSZ - MAXALIGN(SizeOfPageHeaderData))
#define MAP_WORDS (MAP_BYTES / sizeof(uint64))
#define MAP_PAGES (MAP_BYTES * BITS_PER_BYTE / BITS_PER_HEAPBLOCK)
#define MAP_SEGMENTS (MAP_PAGES / SEGMENT_PAGES)
#define PAGES_PER_WORD (64 / BITS_PER_HEAPBLOCK)
#define VISIBLE_BITS UINT64CONST(0x5555555555555555)

StaticAssertDecl(MAP_PAGES % SEGMENT_PAGES == 0, "a segment must lie within a VM page");
StaticAssertDecl(MaxHeapTuplesPerPage *SEGMENT_PAGES <= SEGMENT_MAX_ROWS,
				 "a segment must hold full pages");
StaticAssertDecl(VISIBILITYMAP_ALL_VISIBLE == 1,
				 "VISIBLE_BITS must select all-visible");

/* A table is extended by at most 512 pages at a time. */
#define MAX_UNUSED_PAGES 1024

/* The words of a Stamp. */
#define STAMP_LSN 0
#define STAMP_XMIN 1

/* Sets a version that is an xmin apart from those that are LSNs. */
#define VERSION_FROM_XMIN (UINT64CONST(1) << 63)

typedef struct Survey
{
	VisibleRun *runs;
	uint32		nruns;
	uint32		max_runs;
} Survey;

/* Why the table cannot be read by gpuq6 at all, or NULL. */
const char *
gpuq6_table_refusal(Relation rel)
{
	char relkind = rel->rd_rel->relkind;

	if ((relkind != RELKIND_RELATION && relkind != RELKIND_MATVIEW) ||
		rel->rd_tableam != GetHeapamTableAmRoutine())
		return "only heap tables are supported";

	/* Catalogs are updated in place, which leaves their bits set. */
	if (IsCatalogRelation(rel))
		return "system catalogs are not supported";
	if (RELATION_IS_OTHER_TEMP(rel))
		return "the table is another session's temporary table";
	if (!RelationIsScannable(rel))
		return "the materialized view has not been populated";
	return NULL;
}

/* Why a query must run the stock plan under this snapshot, or NULL. */
const char *
gpuq6_snapshot_refusal(Snapshot snapshot)
{
	/*
	 * Writers look for conflicts before they clear the bit, so a reader of the VM
	 * alone can miss one even with a predicate lock on the whole table.
	 */
	if (IsolationIsSerializable())
		return "the transaction is serializable";
	if (snapshot->snapshot_type != SNAPSHOT_MVCC)
		return "the snapshot is not an ordinary one";
	if (old_snapshots_expire())
		return "old_snapshot_threshold is set";
	return NULL;
}

/*
 * Without WAL there are no LSNs.  And in the transaction that gave a table its
 * file, COPY FREEZE can add rows to an all-visible page and leave the VM as it is.
 * A parallel worker cannot tell whether this is that transaction.
 */
bool
gpuq6_table_is_keepable(Relation rel)
{
	return RelationNeedsWAL(rel) && !IsParallelWorker() &&
		   rel->rd_createSubid == InvalidSubTransactionId &&
		   RelationFirstFileSubid(rel) == InvalidSubTransactionId;
}

TableKey
gpuq6_table_key(Relation rel)
{
	return (TableKey){.database = MyDatabaseId,
					  .relation = RelationGetRelid(rel),
					  .tablespace = RelationGetFileSpace(rel),
					  .filenode = RelationGetFilenode(rel)};
}

/*
 * All that can change a column's values while its pages stay the same.  If ADD
 * COLUMN is rolled back, the next one gets the same number and another default.
 * The caller adds how the values are encoded.
 */
ColumnKey
gpuq6_column_key(Relation rel, AttrNumber attnum)
{
	TupleDesc		  desc = RelationGetDescr(rel);
	Form_pg_attribute attribute = TupleDescAttr(desc, attnum - 1);
	ColumnKey		  key = {
				.attnum = attnum, .type = attribute->atttypid, .typmod = attribute->atttypmod};
	bool  isnull;
	Datum missing = getmissingattr(desc, attnum, &isnull);

	key.has_missing = !isnull;
	if (!isnull && attribute->attbyval)
		key.missing = missing;
	else if (!isnull)
		key.missing = hash_bytes_extended(
			(unsigned char *) DatumGetPointer(missing),
			(int) datumGetSize(missing, false, attribute->attlen), 0);
	return key;
}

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

static void
add_run(Survey *survey, const Stamp *stamp, const PageSet *visible, uint32 nsegments)
{
	VisibleRun run = {.stamp = *stamp, .visible = *visible, .nsegments = nsegments};

	if (survey->nruns > 0 && memcmp(&survey->runs[survey->nruns - 1], &run,
									offsetof(VisibleRun, nsegments)) == 0)
	{
		survey->runs[survey->nruns - 1].nsegments += nsegments;
		return;
	}
	if (survey->nruns == survey->max_runs)
	{
		survey->max_runs *= 2;
		survey->runs =
			repalloc_huge(survey->runs, survey->max_runs * sizeof(VisibleRun));
	}
	survey->runs[survey->nruns++] = run;
}

/* Gathers the all-visible bits of one word of the map. */
static uint64
visible_bits(uint64 word)
{
	word &= VISIBLE_BITS;
	word = (word | word >> 1) & UINT64CONST(0x3333333333333333);
	word = (word | word >> 2) & UINT64CONST(0x0f0f0f0f0f0f0f0f);
	word = (word | word >> 4) & UINT64CONST(0x00ff00ff00ff00ff);
	word = (word | word >> 8) & UINT64CONST(0x0000ffff0000ffff);
	return (word | word >> 16) & UINT64CONST(0x00000000ffffffff);
}

/* The bits of the VM page's n-th segment. */
static PageSet
segment_bits(const uint64 *map, uint32 segment)
{
	uint32	first_word = segment * SEGMENT_PAGES / PAGES_PER_WORD;
	uint32	shift = segment * SEGMENT_PAGES % PAGES_PER_WORD;
	uint64	bits[PAGESET_WORDS + 1] = {0};
	PageSet whole = segment_pages(SEGMENT_PAGES, 0);
	PageSet set;

	for (uint32 i = 0; i < 2 * PAGESET_WORDS + 1 && first_word + i < MAP_WORDS; i++)
		bits[i / 2] |= visible_bits(map[first_word + i]) << i % 2 * PAGES_PER_WORD;
	for (int i = 0; i < PAGESET_WORDS; i++)
		set.words[i] = (uint64) (((uint128_t) bits[i + 1] << 64 | bits[i]) >> shift);
	return pageset_intersect(&set, &whole);
}

static bool
all_bits_set(const uint64 *map)
{
	uint64 common[4] = {map[MAP_WORDS - 1], map[MAP_WORDS - 2], map[MAP_WORDS - 3],
						map[MAP_WORDS - 4]};

	for (uint32 i = 0; i + 4 <= MAP_WORDS; i += 4)
	{
		for (int lane = 0; lane < 4; lane++)
			common[lane] &= map[i + lane];
	}
	return (common[0] & common[1] & common[2] & common[3] & VISIBLE_BITS) ==
		   VISIBLE_BITS;
}

/* The LSN and the bits must be read under the same lock. */
static void
survey_map_page(Survey *survey, Buffer buffer, Stamp stamp, uint32 nsegments)
{
	const uint64 *map = (const uint64 *) PageGetContents(BufferGetPage(buffer));
	PageSet		  visible = segment_pages(SEGMENT_PAGES, 0);

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	stamp.words[STAMP_LSN] = BufferGetLSNAtomic(buffer);
	if (all_bits_set(map))
		add_run(survey, &stamp, &visible, nsegments);
	else
	{
		for (uint32 segment = 0; segment < nsegments; segment++)
		{
			visible = segment_bits(map, segment);
			add_run(survey, &stamp, &visible, 1);
		}
	}
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
}

/*
 * Bulk loading leaves unused pages at the end of a table, which VACUUM never makes
 * all-visible.  Rows put there from now on are too new for the snapshot.
 */
static BlockNumber
count_used_pages(Relation rel)
{
	BlockNumber npages = RelationGetNumberOfBlocks(rel);
	Buffer		map = InvalidBuffer;
	bool		unused = true;

	for (int i = 0; i < MAX_UNUSED_PAGES && unused && npages > 0 &&
					!VM_ALL_VISIBLE(rel, npages - 1, &map);
		 i++)
	{
		Buffer buffer = ReadBuffer(rel, npages - 1);

		LockBuffer(buffer, BUFFER_LOCK_SHARE);
		unused = PageIsNew(BufferGetPage(buffer));
		UnlockReleaseBuffer(buffer);
		npages -= unused;
	}
	if (BufferIsValid(map))
		ReleaseBuffer(map);
	return npages;
}

/*
 * Returns the stamp and the all-visible pages of every segment.  The caller has
 * its lock and its snapshot.  A table that is not keepable has no such pages.
 */
VisibleRun *
gpuq6_survey_table(Relation rel, uint32 *npages, uint32 *nruns)
{
	Survey survey = {.max_runs = 32};
	bool   keepable = gpuq6_table_is_keepable(rel);
	Stamp  stamp = {.words[STAMP_XMIN] = class_row_xmin(rel)};
	uint32 nsegments;

	survey.runs = palloc(survey.max_runs * sizeof(VisibleRun));
	*npages = count_used_pages(rel);
	nsegments = segment_count(*npages);

	for (uint32 first = 0; first < nsegments; first += MAP_SEGMENTS)
	{
		uint32 count = Min(nsegments - first, MAP_SEGMENTS);
		Buffer buffer = InvalidBuffer;

		CHECK_FOR_INTERRUPTS();

		/* Pins the VM page if there is one, and never extends the map. */
		if (keepable)
			(void) visibilitymap_get_status(rel, first * SEGMENT_PAGES, &buffer);
		if (BufferIsValid(buffer))
		{
			survey_map_page(&survey, buffer, stamp, count);
			ReleaseBuffer(buffer);
		}
		else
			add_run(&survey, &stamp, &(PageSet){0}, count);
	}
	*nruns = survey.nruns;
	return survey.runs;
}

static uint64
locked_page_version(Buffer buffer, const Stamp *stamp)
{
	XLogRecPtr lsn;

	if (stamp == NULL || !PageIsAllVisible(BufferGetPage(buffer)))
		return PAGE_UNVERSIONED;
	lsn = BufferGetLSNAtomic(buffer);
	return lsn != InvalidXLogRecPtr ? lsn
									: VERSION_FROM_XMIN | stamp->words[STAMP_XMIN];
}

/* The version of a page whose bit the survey found set under "stamp". */
uint64
gpuq6_page_version(Buffer buffer, const Stamp *stamp)
{
	uint64 version;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	version = locked_page_version(buffer, stamp);
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	return version;
}

static bool
item_is_visible(Relation rel, Snapshot snapshot, Buffer buffer, OffsetNumber offset)
{
	Page		  page = BufferGetPage(buffer);
	ItemId		  item = PageGetItemId(page, offset);
	HeapTupleData tuple = {.t_len = ItemIdGetLength(item),
						   .t_tableOid = RelationGetRelid(rel),
						   .t_data = (HeapTupleHeader) PageGetItem(page, item)};

	ItemPointerSet(&tuple.t_self, BufferGetBlockNumber(buffer), offset);
	return HeapTupleSatisfiesVisibility(&tuple, snapshot, buffer);
}

/*
 * Finds a pinned page's rows, in the order of their items.  "stamp" is NULL
 * unless the survey found the page's bit set, and the page is wanted for keeping.
 */
void
gpuq6_read_page(Relation rel, Snapshot snapshot, Buffer buffer, const Stamp *stamp,
				PageRows *rows)
{
	Page		 page = BufferGetPage(buffer);
	OffsetNumber last;
	bool		 all_visible;
	int			 count = 0;

	/* A scan's share of the housekeeping, as in heapam.c. */
	if (stamp == NULL)
		heap_page_prune_opt(rel, buffer);

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	rows->version = locked_page_version(buffer, stamp);
	all_visible = rows->version != PAGE_UNVERSIONED ||
				  (PageIsAllVisible(page) && !snapshot->takenDuringRecovery);

	last = Min(PageGetMaxOffsetNumber(page), MaxHeapTuplesPerPage);
	for (OffsetNumber offset = FirstOffsetNumber; offset <= last; offset++)
	{
		ItemId item = PageGetItemId(page, offset);

		if (ItemIdIsNormal(item) &&
			(all_visible || item_is_visible(rel, snapshot, buffer, offset)))
			rows->tuples[count++] = (HeapTupleHeader) PageGetItem(page, item);
	}
	rows->count = count;
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
}
