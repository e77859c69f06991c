/*
 * visibility.c
 *	  When resident rows may stand in for a page.
 *
 * A loader reads a page under its snapshot S0.  The page is SETTLED if each transaction
 * that has inserted or deleted a tuple on it had ended by S0.  Its WRITER is the newest
 * of those that the page still names.  Only settled pages are kept.  A query with the
 * snapshot S1 uses the kept rows if both of these hold, and otherwise reads the page:
 *
 * 1. The engine has noted all changes up to S1's POSITION in the WAL, and none of them,
 *	  since before the page was read, was of this page.
 * 2. The page's writer comes before S1's HORIZON.
 *
 * By 1, nothing that S1 sees has been added to what the loader saw.  By 2, S1 sees all
 * that the loader saw.  So both find the same rows.
 *
 * CHANGES
 * The position is the end of the WAL, or on a standby of what has been replayed, at
 * some time after S1 was taken.  Whatever S1 sees was logged before that, be it
 * committed asynchronously, prepared, or its own transaction's work.  The supervisor
 * flushes the WAL that far and lists the pages that it names (wal.c), and the engine
 * holds the query back until it has struck those out (engine/journal.c).
 *
 * A page is changed and logged under its exclusive lock, and replayed before the
 * position advances.  So a change that was noted before a load began is on the page
 * that the loader reads.  Any that is noted later strikes the page out, even if the
 * load is still under way.  If some WAL is not read, all pages are struck out, unless a
 * seal shows that their table has not changed (seal.c).
 *
 * Three kinds of thing happen to a page without being noted.  Hint bits, row locks,
 * pruning, freezing and becoming all-visible change no row for any snapshot that is
 * still in use.  A table is truncated only of pages without rows, and extended by such.
 * And a new file may be filled without WAL, but only by the transaction that created
 * it, in which nothing is kept; the creation is noted, since a file's number can be
 * used again.
 *
 * HORIZONS
 * An aborted transaction looks the same to all.  So does one that pruning, freezing or
 * the all-visible flag has made the page forget: S1 holds those back, or on a standby
 * is cancelled before they are replayed.  Let X be any other on the page, and T its
 * top-level transaction, so that T <= X <= the writer.  S1 fails to see X only if X >=
 * S1.xmax, or if S1 lists T as running; overflow drops only subtransactions from the
 * lists.  So S1.xmin would do as the horizon.
 *
 * But one long-open writer would then bar every page that was written after it began.
 * So the horizon passes over those that S1 lists and that have still not committed.
 * Such a one cannot be T if S0, which saw T committed, was taken before we looked.  To
 * know that, each query takes a TICKET between its snapshot and that look, and pages
 * that were loaded under a later ticket get the horizon S1.xmin.  The query's own
 * transaction has not committed either, so it is no settled page's T.
 *
 * Two copies of a page have the same rows in the same order unless a change came
 * between them, so the engine may take some columns from each.  Such a change strikes
 * out the mixture when it is noted, which is before any query that could see it
 * proceeds.
 *
 * seal.c spares a query the WAL when its table is all-visible.  The order is: table
 * lock, snapshot, view, block count, seal, pages.
 */
#include "postgres.h"

#include "access/clog.h"
#include "access/heapam.h"
#include "access/parallel.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/catalog.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/datum.h"
#include "utils/snapmgr.h"

#include "pg/compat.h"
#include "pg/state.h"
#include "pg/visibility.h"
#include "pg/wal.h"

StaticAssertDecl(MaxHeapTuplesPerPage *SEGMENT_PAGES <= SEGMENT_MAX_ROWS,
				 "a segment must hold full pages");

/* What the tuples of a page show of those who wrote them. */
typedef struct Writers
{
	TransactionId newest; /* or invalid */
	bool		  have_ended;
} Writers;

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
	 * Writers look for conflicts before they change the page, so a reader that does
	 * not lock it can miss one even with a predicate lock on the whole table.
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
 * The transaction that gave a table its file may write to that without WAL.  A parallel
 * worker cannot tell whether this is that transaction.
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
	TableKey key = {file_key(RelationGetLocator(rel)), RelationGetRelid(rel)};

	if (!gpuq6_table_is_keepable(rel))
		key.file.number = 0;
	return key;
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

/* For one that is within 2^31 of the next. */
static uint64
full_xid(TransactionId xid)
{
	/* Any value from the last billion transactions will do, so this takes no lock. */
	uint64 next = U64FromFullTransactionId(TransamVariables->nextXid);

	return next + (int32) (xid - (uint32) next);
}

/* The oldest of these that has committed by now, if it comes before "horizon". */
static TransactionId
oldest_committed(const TransactionId *xids, int count, TransactionId horizon)
{
	XLogRecPtr lsn;

	for (int i = 0; i < count; i++)
	{
		if (TransactionIdPrecedes(xids[i], horizon) &&
			TransactionIdGetStatus(xids[i], &lsn) == TRANSACTION_STATUS_COMMITTED)
			horizon = xids[i];
	}
	return horizon;
}

/* The caller has locked its tables. */
View
gpuq6_take_view(Snapshot snapshot)
{
	View view = {.position = gpuq6_wal_end(), .ticket = gpuq6_take_ticket()};

	/* Queries are refused such a snapshot. */
	if (snapshot->snapshot_type != SNAPSHOT_MVCC)
		return view;

	/* A standby lists all running transactions as if they were subtransactions. */
	view.horizon = full_xid(
		snapshot->takenDuringRecovery
			? oldest_committed(snapshot->subxip, snapshot->subxcnt, snapshot->xmax)
			: oldest_committed(snapshot->xip, (int) snapshot->xcnt, snapshot->xmax));
	view.late_horizon = full_xid(snapshot->xmin);
	return view;
}

static inline void
add_writer(Writers *writers, TransactionId xid, Snapshot snapshot)
{
	if (xid == writers->newest || !TransactionIdIsNormal(xid))
		return;
	if (!NormalTransactionIdPrecedes(xid, snapshot->xmin) &&
		(TransactionIdIsCurrentTransactionId(xid) || XidInMVCCSnapshot(xid, snapshot)))
		writers->have_ended = false;
	if (!TransactionIdIsValid(writers->newest) ||
		NormalTransactionIdFollows(xid, writers->newest))
		writers->newest = xid;
}

/* Leaves out those that the hints show to have aborted. */
static inline void
add_writers(Writers *writers, HeapTupleHeader tuple, Snapshot snapshot)
{
	if (!(tuple->t_infomask & HEAP_XMIN_INVALID)) /* which a frozen tuple has too */
		add_writer(writers, HeapTupleHeaderGetRawXmin(tuple), snapshot);
	if (!(tuple->t_infomask & HEAP_XMAX_INVALID) &&
		!HEAP_XMAX_IS_LOCKED_ONLY(tuple->t_infomask))
		add_writer(writers, HeapTupleHeaderGetUpdateXid(tuple), snapshot);
}

static inline bool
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

/* Tuples whose headers agree in these are visible to the same snapshots. */
static inline bool
same_fate(HeapTupleHeader a, HeapTupleHeader b)
{
	return a->t_infomask == b->t_infomask &&
		   memcmp(&a->t_choice.t_heap, &b->t_choice.t_heap, sizeof(HeapTupleFields)) ==
			   0;
}

/* Finds a pinned page's rows, in the order of their items. */
void
gpuq6_read_page(Relation rel, Snapshot snapshot, Buffer buffer, bool is_wanted,
				PageRows *rows)
{
	Page			page = BufferGetPage(buffer);
	Writers			writers = {.have_ended = true};
	HeapTupleHeader judged = NULL;
	bool			visible = true;
	bool			all_visible;
	OffsetNumber	last;
	int				count = 0;

	/* A scan's share of the housekeeping, as in heapam.c, if it will be back. */
	if (!is_wanted)
		heap_page_prune_opt(rel, buffer);

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	all_visible = PageIsAllVisible(page) && !snapshot->takenDuringRecovery;
	last = Min(PageGetMaxOffsetNumber(page), MaxHeapTuplesPerPage);
	for (OffsetNumber offset = FirstOffsetNumber; offset <= last; offset++)
	{
		ItemId			item = PageGetItemId(page, offset);
		HeapTupleHeader tuple;

		if (!ItemIdIsNormal(item))
			continue;
		tuple = (HeapTupleHeader) PageGetItem(page, item);
		if (!all_visible && (judged == NULL || !same_fate(tuple, judged)))
		{
			visible = item_is_visible(rel, snapshot, buffer, offset);
			add_writers(&writers, tuple, snapshot);
			judged = tuple;
		}
		if (visible)
			rows->tuples[count++] = tuple;
	}
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);

	rows->count = count;
	rows->may_be_kept = is_wanted && writers.have_ended;
	rows->newest_writer =
		TransactionIdIsValid(writers.newest) ? full_xid(writers.newest) : 0;
}
