/*
 * scan.c
 *	  Executing a GpuAggScan.
 *
 * The engine's whole answer arrives before any row is returned.  Whatever keeps
 * it from answering is therefore handled in one way: run the stock plan, which
 * gives PostgreSQL's own result or error.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_proc.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/acl.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "common/clock.h"
#include "pg/arguments.h"
#include "pg/backoff.h"
#include "pg/compat.h"
#include "pg/lower/query.h"
#include "pg/partitions.h"
#include "pg/scan.h"
#include "pg/warm.h"

#define MIN_LOOKUPS_US 1e3
#define MIN_FORCED_LOOKUPS_US 3e6

static void
begin_scan(CustomScanState *css, EState *estate, int eflags)
{
	ScanNode   *node = (ScanNode *) css;
	CustomScan *plan = (CustomScan *) css->ss.ps.plan;

	node->offload = gpuq6_plan_offload(plan);
	node->arguments = ExecInitExprList(plan->custom_exprs, &css->ss.ps);
	node->eflags = eflags;
	node->asks_engine = true;

	/* Open from now on, so that a cursor keeps its own session from altering it. */
	node->rel = table_open(node->offload.relid, NoLock);
	node->tables = gpuq6_open_tables(node->offload.table_relids);
	node->row_slot = ExecInitExtraTupleSlot(
		estate, css->ss.ss_ScanTupleSlot->tts_tupleDescriptor, &TTSOpsMinimalTuple);
}

static bool
accept_offer(const Run *run, const Offer *offer, Error *reason)
{
	ScanNode *node = run->accept_context;
	Choice choice = gpuq6_choose(&node->offload.estimate, (double) run->npages, offer,
								 run->engine.cpu_threads);

	if (choice == CHOOSE_ENGINE)
		return true;

	/* A hashed subplan would miss a change of parameters that the stock plan saw. */
	node->asks_engine = node->css.ss.ps.subPlan == NIL;
	if (choice == CHOOSE_STOCK_AND_WARM)
		gpuq6_warm_later(run->program);
	return error_set(reason, "the normal executor is quicker than %s",
					 offer->compiled || offer->pages_to_keep > 0
						 ? "loading the pages"
						 : "compiling the kernel");
}

/* What an outdated round has loaded is work done, but what it found resident is not. */
static void
count_round(ScanNode *node, const Run *run)
{
	QueryStats stats = run->result.stats;

	if (run->result.outcome == QUERY_OUTDATED)
		stats.pages_resident = stats.segments_skipped = 0;
	stats_add(&node->stats, &stats);
}

/* How long the backend may spend on the values of dictionaries. */
static double
lookups_us(const ScanNode *node, bool by_cost)
{
	return Max(node->offload.estimate.stock_us / 2,
			   by_cost ? MIN_LOOKUPS_US : MIN_FORCED_LOOKUPS_US);
}

/* Returns the reason if the engine gave no answer, else NULL. */
static const char *
run_program(ScanNode *node, Run *run)
{
	Program *program = run->program;
	uint32	 backoff = 0;
	int		 round = 0;

	do
	{
		program->deadline_ns =
			clock_ns() + (uint64) (1000 * lookups_us(node, run->accept != NULL));
		if (!gpuq6_lower_query(program, &node->offload))
			break;
		if (round == 0)
			backoff = gpuq6_backoff_key(program);
		if (round == 0 && run->accept != NULL && gpuq6_backoff_skips(backoff))
			return "the engine could not answer this query recently";
		gpuq6_run(run);
		count_round(node, run);
	} while (run->result.outcome == QUERY_OUTDATED && ++round < MAX_ROUNDS);

	node->decode_ms += run->decode_ms;
	node->nworkers = Max(node->nworkers, run->nworkers);
	node->ntables = Max(node->ntables, list_length(program->source->tables));
	if (run->accept != NULL && backoff != 0 && run->result.outcome != QUERY_FAILED)
		gpuq6_backoff_record(backoff, run->result.outcome == QUERY_ANSWERED);
	if (program->refusal != NULL)
		return program->refusal;
	return run->result.outcome == QUERY_ANSWERED ? NULL
												 : pstrdup(run->result.error.message);
}

static bool
is_forbidden(Oid function, void *context)
{
	if (function_aclcheck(function) != ACLCHECK_OK)
		return true;
	InvokeFunctionExecuteHook(function);
	return false;
}

/* The kernel stands in for these functions, so the role must be allowed them. */
static bool
calls_forbidden(Node *node, void *context)
{
	return node != NULL && (check_functions_in_node(node, is_forbidden, context) ||
							expression_tree_walker(node, calls_forbidden, context));
}

/* The planner has already pruned by constants. */
static List *
tables_to_read(const ScanNode *node, NullableDatum *values)
{
	ListCell *cell;

	if (node->rel->rd_rel->relkind != RELKIND_PARTITIONED_TABLE ||
		list_length(node->tables) == 1)
		return node->tables;
	foreach(cell, node->arguments)
	{
		if (!IsA(((ExprState *) lfirst(cell))->expr, Const))
			return gpuq6_prune_tables(
				node->rel, node->tables,
				(List *) gpuq6_insert_arguments((Node *) node->offload.quals, values));
	}
	return node->tables;
}

/* Fills node->rows with the keys and aggregates, or returns the reason why not. */
static const char *
ask_engine(ScanNode *node)
{
	const Offload *offload = &node->offload;
	NullableDatum *values =
		palloc(list_length(node->arguments) * sizeof(NullableDatum));
	Source source = {.rel = node->rel};
	bool   by_cost = gpuq6_mode < MODE_FORCE;
	Run	   run = {.engine = gpuq6_engine_info(!by_cost),
				  .program = gpuq6_program_for(offload, &source, values),
				  .snapshot = node->css.ss.ps.state->es_snapshot,
				  .request = {.flags = by_cost ? QUERY_IMPATIENT : 0,
							  .passing_share = offload->estimate.passing_share,
							  .expected_groups = (uint64) Min(
								  offload->estimate.planned_groups, PG_UINT32_MAX),
							  .expected_distinct = (uint64) Min(
								  offload->estimate.ndistinct, PG_UINT32_MAX)},
				  .desc = node->row_slot->tts_tupleDescriptor,
				  .store = node->rows,
				  .accept = by_cost ? accept_offer : NULL,
				  .accept_context = node};
	Error  err;

	if (calls_forbidden(
			(Node *) list_make3(offload->quals, offload->keys, offload->aggrefs), NULL))
		return "the role may not execute one of the functions";
	if (!gpuq6_evaluate_arguments(node->arguments, node->css.ss.ps.ps_ExprContext,
								  values, &err))
		return pstrdup(err.message);
	run.program->max_values = (uint32) Min(run.program->max_values,
										   lookups_us(node, by_cost) / LOOKUP_VALUE_US);
	source.tables = tables_to_read(node, values);
	return run_program(node, &run);
}

static void
drop_rows(ScanNode *node)
{
	if (node->rows != NULL)
		tuplestore_end(node->rows);
	node->rows = NULL;
}

static bool
try_engine(ScanNode *node)
{
	ExprContext	 *econtext = node->css.ss.ps.ps_ExprContext;
	MemoryContext outer;
	const char	 *reason;

	node->asks_engine = false;
	ResetExprContext(econtext);
	outer = MemoryContextSwitchTo(econtext->ecxt_per_query_memory);
	node->rows = tuplestore_begin_heap(false, false, work_mem);
	MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	reason = ask_engine(node);
	MemoryContextSwitchTo(outer);

	if (reason != NULL && gpuq6_mode == MODE_REQUIRE)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("gpuq6 could not answer this aggregate: %s", reason),
				 errhint("This is an error because gpuq6.mode is \"require\".")));
	if (reason != NULL)
	{
		drop_rows(node);
		return error_set(&node->fallback, "%s", reason);
	}
	node->asks_engine = true;
	return true;
}

/* The node's expressions were compiled for a virtual scan tuple. */
static TupleTableSlot *
next_group(ScanState *state)
{
	ScanNode	   *node = (ScanNode *) state;
	TupleTableSlot *slot = ExecClearTuple(state->ss_ScanTupleSlot);
	int				natts = slot->tts_tupleDescriptor->natts;

	if (!tuplestore_gettupleslot(node->rows, true, false, node->row_slot))
		return slot;
	slot_getallattrs(node->row_slot);
	memcpy(slot->tts_values, node->row_slot->tts_values, natts * sizeof(Datum));
	memcpy(slot->tts_isnull, node->row_slot->tts_isnull, natts * sizeof(bool));
	return ExecStoreVirtualTuple(slot);
}

/*
 * ExecScan() would take the node for a pushed-down join while a row is being
 * rechecked.
 */
static TupleTableSlot *
next_answered_row(ScanNode *node)
{
	PlanState	*state = &node->css.ss.ps;
	ExprContext *econtext = state->ps_ExprContext;

	for (;;)
	{
		CHECK_FOR_INTERRUPTS();
		ResetExprContext(econtext);
		econtext->ecxt_scantuple = next_group(&node->css.ss);
		if (TupIsNull(econtext->ecxt_scantuple))
			return NULL;
		if (ExecQual(state->qual, econtext))
			return state->ps_ProjInfo ? ExecProject(state->ps_ProjInfo)
									  : econtext->ecxt_scantuple;
		InstrCountFiltered1(state, 1);
	}
}

static TupleTableSlot *
exec_scan(CustomScanState *css)
{
	ScanNode *node = (ScanNode *) css;

	if (!node->is_started)
	{
		node->is_answered = node->asks_engine && try_engine(node);
		gpuq6_count_query(node->is_answered);
		if (!node->is_answered)
			gpuq6_start_stock_plan(node);
		node->is_started = true;
	}
	return node->is_answered ? next_answered_row(node) : gpuq6_next_stock_row(node);
}

static void
rescan(CustomScanState *css)
{
	ScanNode *node = (ScanNode *) css;

	node->is_started = false;
	drop_rows(node);
	gpuq6_rescan_stock_plan(node);
}

static void
end_scan(CustomScanState *css)
{
	ScanNode *node = (ScanNode *) css;

	drop_rows(node);
	gpuq6_end_stock_plan(node);
	gpuq6_close_tables(node->tables);
	table_close(node->rel, NoLock);
}

static Node *
create_state(CustomScan *plan)
{
	static const CustomExecMethods methods = {.CustomName = "GpuAggScan",
											  .BeginCustomScan = begin_scan,
											  .ExecCustomScan = exec_scan,
											  .EndCustomScan = end_scan,
											  .ReScanCustomScan = rescan,
											  .ExplainCustomScan = gpuq6_explain};
	ScanNode					  *node = palloc0(sizeof(ScanNode));

	NodeSetTag(node, T_CustomScanState);
	node->css.methods = &methods;
	return (Node *) node;
}

const CustomScanMethods gpuq6_scan_methods = {.CustomName = "GpuAggScan",
											  .CreateCustomScanState = create_state};
