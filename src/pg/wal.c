/*
 * wal.c
 *	  Finding in the WAL which pages have changed.
 *
 * The supervisor does this for the engine, and so once for all connections.  It holds
 * no WAL back: what is gone, or would take longer to read than the tables, is reported
 * as a gap.  A record counts for every page that it names, unless it is known to leave
 * the rows as they are.  visibility.c has the argument.
 */
#include "postgres.h"

#include "access/heapam_xlog.h"
#include "access/xlog.h"
#include "access/xlog_internal.h"
#include "access/xlogrecovery.h"
#include "access/xlogutils.h"
#include "catalog/pg_control.h"
#include "catalog/storage_xlog.h"
#include "commands/dbcommands_xlog.h"
#include "utils/memutils.h"

#include "pg/compat.h"
#include "pg/wal.h"

/* For one request, so that the supervisor soon gets back to its other duties. */
#define MAX_READ_BYTES (16 << 20)

/* A reader that has grown to hold a larger record is not kept. */
#define MAX_IDLE_BYTES (1 << 20)

StaticAssertDecl(offsetof(xl_dbase_create_file_copy_rec, db_id) == 0 &&
					 offsetof(xl_dbase_create_wal_log_rec, db_id) == 0 &&
					 offsetof(xl_dbase_drop_rec, db_id) == 0,
				 "records of databases must start with the OID");

/*
 * The reader is kept for the sake of its open file, which a checkpoint may remove the
 * moment that the WAL has moved on.  Should that be used again, its page headers tell.
 * XLogReaderFree() leaves a large record behind, hence the context.
 */
static MemoryContext				  reader_context;
static XLogReaderState				 *reader;
static ReadLocalXLogPageNoWaitPrivate page_state;

/* Of the page that has this position. */
static uint32
header_size(XLogRecPtr position)
{
	return XLogSegmentOffset(position, wal_segment_size) < XLOG_BLCKSZ
			   ? SizeOfXLogLongPHD
			   : SizeOfXLogShortPHD;
}

/* The end of the last record that has been inserted, or on a standby replayed. */
XLogRecPtr
gpuq6_wal_end(void)
{
	XLogRecPtr next;

	if (RecoveryInProgress())
		return GetXLogReplayRecPtr(NULL);

	/* The next record would start after a page's header, which is not there yet. */
	next = GetXLogInsertRecPtr();
	return next % XLOG_BLCKSZ == header_size(next) ? next - header_size(next) : next;
}

static bool
leaves_rows_alone(void)
{
	uint8 info = XLogRecGetInfo(reader) & ~XLR_INFO_MASK;

	switch (XLogRecGetRmid(reader))
	{
		case RM_HEAP_ID:
			return (info & XLOG_HEAP_OPMASK) == XLOG_HEAP_LOCK;
		case RM_HEAP2_ID: /* the others prune, freeze, lock or set all-visible */
			return (info & XLOG_HEAP_OPMASK) != XLOG_HEAP2_MULTI_INSERT;
		case RM_XLOG_ID:
			return info == XLOG_FPI_FOR_HINT;
		case RM_BTREE_ID:
		case RM_HASH_ID:
		case RM_GIN_ID:
		case RM_GIST_ID:
		case RM_SPGIST_ID:
		case RM_BRIN_ID:
		case RM_SEQ_ID:
			return true;
		default:
			return false;
	}
}

static void
add_change(WalChanges *changes, FileKey file, BlockNumber block)
{
	Change change = {file, block};

	if (changes->count == 0 ||
		memcmp(&changes->changes[changes->count - 1], &change, sizeof(Change)) != 0)
		changes->changes[changes->count++] = change;
}

static void
add_record(WalChanges *changes)
{
	const void *data = XLogRecGetData(reader);

	if (XLogRecGetRmid(reader) == RM_DBASE_ID)
		add_change(changes, (FileKey){.database = *(const Oid *) data}, ALL_BLOCKS);
	if (XLogRecGetRmid(reader) == RM_SMGR_ID &&
		(XLogRecGetInfo(reader) & ~XLR_INFO_MASK) == XLOG_SMGR_CREATE)
		add_change(changes, file_key(((const xl_smgr_create *) data)->BLOCK_LOCATOR),
				   ALL_BLOCKS);
	if (leaves_rows_alone())
		return;

	for (int i = 0; i <= XLogRecMaxBlockId(reader); i++)
	{
		const DecodedBkpBlock *block = XLogRecGetBlock(reader, i);

		if (block->in_use && block->forknum == MAIN_FORKNUM)
			add_change(changes, file_key(block->BLOCK_LOCATOR), block->blkno);
	}
}

static bool
is_full(const WalChanges *changes, XLogRecPtr from)
{
	return changes->count + XLR_MAX_BLOCK_ID + 2 > MAX_WAL_CHANGES ||
		   changes->position - from > MAX_READ_BYTES;
}

static void
open_reader(XLogRecPtr from)
{
	reader = XLogReaderAllocate(wal_segment_size, NULL,
								XL_ROUTINE(.page_read = read_local_xlog_page_no_wait,
										   .segment_open = wal_segment_open,
										   .segment_close = wal_segment_close),
								&page_state);
	if (reader == NULL)
		elog(ERROR, "out of memory");
	XLogBeginRead(reader, from % XLOG_BLCKSZ == 0 ? from + header_size(from) : from);
}

static void
close_reader(void)
{
	if (reader == NULL)
		return;
	XLogReaderFree(reader);
	MemoryContextReset(reader_context);
	reader = NULL;
}

/* The end of what is on disk may lie within a record. */
static void
read_records(const WalRequest *request, XLogRecPtr end, WalChanges *changes)
{
	char *problem;

	/* One that goes on where it left off checks the link between the records. */
	if (reader != NULL && reader->EndRecPtr != request->from)
		close_reader();
	if (reader == NULL)
		open_reader(request->from);
	page_state.end_of_wal = false;
	while (changes->position < end &&
		   !(changes->has_more = is_full(changes, request->from)))
	{
		if (XLogReadRecord(reader, &problem) == NULL)
		{
			if (page_state.end_of_wal && changes->position >= request->awaited)
				return;
			elog(ERROR, "%s", problem != NULL ? problem : "the WAL ends early");
		}
		add_record(changes);
		changes->position = reader->EndRecPtr;
	}
}

/* Logs the reason if it fails. */
static bool
try_to_read(const WalRequest *request, XLogRecPtr end, WalChanges *changes)
{
	MemoryContext context = CurrentMemoryContext;
	volatile bool ok = false;

	if (reader_context == NULL)
		reader_context = AllocSetContextCreate(TopMemoryContext, "gpuq6 WAL reader",
											   ALLOCSET_DEFAULT_SIZES);
	PG_TRY();
	{
		MemoryContextSwitchTo(reader_context);
		read_records(request, end, changes);
		MemoryContextSwitchTo(context);
		ok = true;
	}
	PG_CATCH();
	{
		ErrorData *error;

		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
		ereport(
			LOG,
			(errmsg("gpuq6 could not read the WAL, and will load its columns again"),
			 errdetail_internal("%s", error->message)));
		FreeErrorData(error);
	}
	PG_END_TRY();
	return ok;
}

/* Lists the next changes.  The WAL is flushed only for a query that waits. */
void
gpuq6_read_changes(const WalRequest *request, WalChanges *changes)
{
	XLogRecPtr end = gpuq6_wal_end();

	/* A switch skips the rest of a file at no cost. */
	bool is_worthwhile = request->from != InvalidXLogRecPtr &&
						 end - request->from <= request->max_bytes + wal_segment_size;

	changes->type = ORDER_CHANGES;
	changes->position = request->from;
	changes->count = changes->has_more = false;
	if (is_worthwhile && !RecoveryInProgress())
	{
		XLogFlush(Min(request->awaited, end));
		end = GetFlushRecPtr(NULL);
	}

	changes->is_gap =
		!is_worthwhile || (request->from < end && !try_to_read(request, end, changes));
	if (changes->is_gap ||
		(reader != NULL && reader->readRecordBufSize > MAX_IDLE_BYTES))
		close_reader();
	if (changes->is_gap)
	{
		changes->position = gpuq6_wal_end();
		changes->count = changes->has_more = false;
	}
}
