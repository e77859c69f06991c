/*
 * warm.c
 *	  Making columns resident without running a query.
 *
 * To the engine this is a query without a pipeline.  The background worker
 * runs no function of a user's and tells nobody anything, so it needs no role of its own.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "storage/dsm.h"
#include "storage/lmgr.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "pg/columns.h"
#include "pg/derivation.h"
#include "pg/settings.h"
#include "pg/visibility.h"
#include "pg/warm.h"

/* In a segment that stays pinned until its worker has read it. */
typedef struct WarmOrder
{
	Oid		  database;
	Oid		  relid;
	Oid		  role; /* whose derived columns they are */
	int		  ncolumns;
	ColumnKey columns[IR_MAX_COLUMNS];
	int		  ntables;
	Oid table_relids[FLEXIBLE_ARRAY_MEMBER]; /* then the derivations as a string */
} WarmOrder;

#define ORDER_DERIVATIONS(order) ((char *) &(order)->table_relids[(order)->ntables])

extern PGDLLEXPORT void gpuq6_warm_main(Datum argument);

/* Adds the columns that a query would compute with. */
void
gpuq6_want_attribute(Program *program, AttrNumber attnum)
{
	ColumnKey keys[MAX_ATTRIBUTE_COLUMNS];
	int		  nkeys = gpuq6_attribute_columns(program->source->rel, attnum,
											  program->hides_rows, keys);

	for (int i = 0; i < nkeys; i++)
		gpuq6_use_column(program, &keys[i]);
}

/* The caller fills in the engine, the options, and a program that has only columns. */
bool
gpuq6_warm(Run *run)
{
	if (run->program->refusal != NULL)
		return error_set(&run->result.error, "more than %d columns at once",
						 IR_MAX_COLUMNS);
	run->snapshot = GetActiveSnapshot();
	run->view = gpuq6_take_view(run->snapshot);
	for (int round = 0; round < MAX_ROUNDS && gpuq6_run(run) == QUERY_OUTDATED;)
		round++;
	return run->result.outcome == QUERY_ANSWERED;
}

static void
write_order(WarmOrder *order, const Program *program, const char *derivations)
{
	const Source *source = program->source;

	order->database = MyDatabaseId;
	order->relid = RelationGetRelid(source->rel);
	order->role = GetUserId();
	order->ncolumns = program->plan.counts.ncolumns;
	order->ntables = list_length(source->tables);
	for (int i = 0; i < order->ncolumns; i++)
		order->columns[i] = program->columns[i]->key;
	for (int i = 0; i < order->ntables; i++)
		order->table_relids[i] =
			RelationGetRelid((Relation) list_nth(source->tables, i));
	qsort(order->table_relids, order->ntables, sizeof(Oid), oid_cmp);
	memcpy(ORDER_DERIVATIONS(order), derivations, strlen(derivations) + 1);
}

/* Does nothing if no worker or segment is free. */
void
gpuq6_warm_later(const Program *program)
{
	BackgroundWorker worker = {.bgw_name = "gpuq6 warmer",
							   .bgw_type = "gpuq6 warmer",
							   .bgw_flags = BGWORKER_SHMEM_ACCESS |
											BGWORKER_BACKEND_DATABASE_CONNECTION,
							   .bgw_start_time = BgWorkerStart_ConsistentState,
							   .bgw_restart_time = BGW_NEVER_RESTART,
							   .bgw_library_name = "gpuq6",
							   .bgw_function_name = "gpuq6_warm_main"};
	const char		*derivations = gpuq6_write_derivations(program);
	dsm_segment		*segment =
		dsm_create(offsetof(WarmOrder, table_relids) +
					   list_length(program->source->tables) * sizeof(Oid) +
					   strlen(derivations) + 1,
				   DSM_CREATE_NULL_IF_MAXSEGMENTS);

	if (segment == NULL)
		return;
	write_order(dsm_segment_address(segment), program, derivations);
	worker.bgw_main_arg = UInt32GetDatum(dsm_segment_handle(segment));
	dsm_pin_segment(segment);
	if (!RegisterDynamicBackgroundWorker(&worker, NULL))
		dsm_unpin_segment(dsm_segment_handle(segment));
	dsm_detach(segment);
}

/* The table may have been altered since the order was given. */
static bool
want_column(Program *program, const ColumnKey *key, Expr *derivation, Oid role)
{
	Relation  rel = program->source->rel;
	TupleDesc desc = RelationGetDescr(rel);
	ColumnKey current;

	if (key->attnum > desc->natts || TupleDescAttr(desc, key->attnum - 1)->attisdropped)
		return false;
	current = gpuq6_encoded_column(rel, key->attnum, key->encoding);
	if (current.type != key->type)
		return false;
	if (derivation != NULL)
		current = gpuq6_derived_column(program->source, key->attnum, derivation, role);
	program->hides_rows = key->is_capped;
	if (derivation != NULL || key->encoding == ENCODE_PRESENCE ||
		key->encoding == ENCODE_DICTIONARY)
		gpuq6_use_column(program, &current);
	else
		gpuq6_want_attribute(program, key->attnum);
	return true;
}

static void
warm_tables(Relation rel, List *inheritors, const WarmOrder *order)
{
	Source	  source = {.rel = rel};
	Run		  run = {.engine = gpuq6_engine_info(false),
					 .program = gpuq6_program_create(&source, NULL)};
	List	 *derivations = stringToNode(ORDER_DERIVATIONS(order));
	ListCell *cell;

	foreach(cell, inheritors)
	{
		Relation table = lfirst(cell);

		if (gpuq6_table_refusal(table) == NULL &&
			bsearch(&table->rd_id, order->table_relids, order->ntables, sizeof(Oid),
					oid_cmp) != NULL)
			source.tables = lappend(source.tables, table);
	}
	for (int i = 0; i < order->ncolumns; i++)
	{
		if (!want_column(run.program, &order->columns[i], list_nth(derivations, i),
						 order->role))
			return;
	}

	pgstat_report_activity(STATE_RUNNING,
						   psprintf("gpuq6: loading %s", RelationGetRelationName(rel)));
	PushActiveSnapshot(GetTransactionSnapshot());
	if (source.tables != NIL && !gpuq6_warm(&run))
		ereport(DEBUG1, (errmsg_internal("gpuq6 warmer stopped: %s",
										 run.result.error.message)));
	PopActiveSnapshot();
}

void
gpuq6_warm_main(Datum argument)
{
	dsm_segment		*segment = dsm_attach(DatumGetUInt32(argument));
	const WarmOrder *order = dsm_segment_address(segment);
	Relation		 rel;

	dsm_unpin_segment(DatumGetUInt32(argument));
	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnectionByOid(order->database, InvalidOid, 0);
	gpuq6_max_loaders = Min(gpuq6_max_loaders, gpuq6_spare_workers());

	SetCurrentStatementStartTimestamp();
	StartTransactionCommand();
	XactIsoLevel = XACT_READ_COMMITTED;
	if (ConditionalLockRelationOid(order->relid, AccessShareLock) &&
		(rel = try_relation_open(order->relid, NoLock)) != NULL)
	{
		List *inheritors = gpuq6_open_inheritors(rel);

		warm_tables(rel, inheritors, order);
		gpuq6_close_tables(inheritors);
		relation_close(rel, NoLock);
	}
	CommitTransactionCommand();
}
