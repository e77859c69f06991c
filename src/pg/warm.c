/*
 * warm.c
 *	  Making columns resident without running a query.
 *
 * To the engine this is a query without a pipeline.  The background worker
 * evaluates nothing and tells nobody anything, so it needs no role of its own.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "storage/lmgr.h"
#include "tcop/tcopprot.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "pg/columns.h"
#include "pg/visibility.h"
#include "pg/warm.h"

/* Fills a background worker's bgw_extra. */
typedef struct WarmOrder
{
	Oid		   database;
	Oid		   relid;
	AttrNumber attnums[(BGW_EXTRALEN - 2 * sizeof(Oid)) / sizeof(AttrNumber)];
} WarmOrder;

extern PGDLLEXPORT void gpuq6_warm_main(Datum argument);

/*
 * The caller fills in the engine, the table and the options of "run".  The
 * attributes must be distinct.
 */
bool
gpuq6_warm(Run *run, List *attnums)
{
	IrPlan	 *plan = palloc0(sizeof(IrPlan));
	ListCell *cell;
	int		  ncolumns = 0;

	run->plan = plan;
	run->snapshot = GetActiveSnapshot();
	run->columns =
		palloc(list_length(attnums) * MAX_ATTRIBUTE_COLUMNS * sizeof(ColumnKey));
	foreach(cell, attnums)
		ncolumns += gpuq6_attribute_columns(run->rel, (AttrNumber) lfirst_int(cell),
											&run->columns[ncolumns]);
	if (ncolumns > IR_MAX_COLUMNS)
		return error_set(&run->result.error, "more than %d columns at once",
						 IR_MAX_COLUMNS);
	plan->counts.ncolumns = ncolumns;

	while (gpuq6_run(run) == QUERY_RESCALE)
		;
	return run->result.outcome == QUERY_ANSWERED;
}

/* Does nothing if no worker is free, or the columns are too many to name. */
void
gpuq6_warm_later(Relation rel, const ColumnKey *columns, int ncolumns)
{
	BackgroundWorker worker = {.bgw_name = "gpuq6 warmer",
							   .bgw_type = "gpuq6 warmer",
							   .bgw_flags = BGWORKER_SHMEM_ACCESS |
											BGWORKER_BACKEND_DATABASE_CONNECTION,
							   .bgw_start_time = BgWorkerStart_ConsistentState,
							   .bgw_restart_time = BGW_NEVER_RESTART,
							   .bgw_library_name = "gpuq6",
							   .bgw_function_name = "gpuq6_warm_main"};
	WarmOrder		 order = {.database = MyDatabaseId, .relid = RelationGetRelid(rel)};

	if (ncolumns > (int) lengthof(order.attnums))
		return;
	for (int i = 0; i < ncolumns; i++)
		order.attnums[i] = columns[i].attnum;
	memcpy(worker.bgw_extra, &order, sizeof(order));
	(void) RegisterDynamicBackgroundWorker(&worker, NULL);
}

/* The table may have been altered since the order was given. */
static void
warm_table(Relation rel, const WarmOrder *order)
{
	TupleDesc desc = RelationGetDescr(rel);
	Run		  run = {.engine = gpuq6_engine_info(false), .rel = rel};
	List	 *attnums = NIL;

	if (gpuq6_table_refusal(rel) != NULL)
		return;
	for (size_t i = 0; i < lengthof(order->attnums) && order->attnums[i] != 0; i++)
	{
		AttrNumber attnum = order->attnums[i];

		if (attnum > desc->natts || TupleDescAttr(desc, attnum - 1)->attisdropped)
			return;
		attnums = list_append_unique_int(attnums, attnum);
	}

	pgstat_report_activity(STATE_RUNNING,
						   psprintf("gpuq6: loading %s", RelationGetRelationName(rel)));
	PushActiveSnapshot(GetTransactionSnapshot());
	if (!gpuq6_warm(&run, attnums))
		ereport(DEBUG1, (errmsg_internal("gpuq6 warmer stopped: %s",
										 run.result.error.message)));
	PopActiveSnapshot();
}

void
gpuq6_warm_main(Datum argument)
{
	WarmOrder order;
	Relation  rel;

	memcpy(&order, MyBgworkerEntry->bgw_extra, sizeof(order));
	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnectionByOid(order.database, InvalidOid, 0);

	SetCurrentStatementStartTimestamp();
	StartTransactionCommand();
	XactIsoLevel = XACT_READ_COMMITTED;
	if (ConditionalLockRelationOid(order.relid, AccessShareLock) &&
		(rel = try_relation_open(order.relid, NoLock)) != NULL)
	{
		warm_table(rel, &order);
		relation_close(rel, NoLock);
	}
	CommitTransactionCommand();
}
