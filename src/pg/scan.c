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
#include "utils/rel.h"

#include "pg/aggregates.h"
#include "pg/arguments.h"
#include "pg/backoff.h"
#include "pg/compat.h"
#include "pg/scan.h"
#include "pg/warm.h"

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
}

static bool
accept_offer(const Run *run, const Offer *offer, Error *reason)
{
	ScanNode *node = run->accept_context;
	int		  ncolumns = run->plan->counts.ncolumns;
	Choice choice = gpuq6_choose(&node->offload.estimate, run->rel, run->npages, offer,
								 ncolumns, run->engine.cpu_threads);

	if (choice == CHOOSE_ENGINE)
		return true;

	/* A hashed subplan would miss a change of parameters that the stock plan saw. */
	node->asks_engine = node->css.ss.ps.subPlan == NIL;
	if (choice == CHOOSE_STOCK_AND_WARM)
		gpuq6_warm_later(run->rel, run->columns, ncolumns);
	return error_set(reason, "the normal executor is quicker than %s",
					 offer->compiled || offer->pages_to_keep > 0
						 ? "loading the pages"
						 : "compiling the kernel");
}

/* Returns the reason if the engine gave no answer, else NULL. */
static const char *
run_program(ScanNode *node, Program *program, Run *run)
{
	do
	{
		gpuq6_program_restart(program);
		if (!gpuq6_lower_query(program, &node->offload))
			return program->refusal;
		if (run->accept != NULL && gpuq6_backoff_skips(program))
			return "the engine could not answer this query recently";
	} while (gpuq6_run(run) == QUERY_RESCALE);

	stats_add(&node->stats, &run->result.stats);
	node->decode_ms += run->decode_ms;
	node->nworkers = Max(node->nworkers, run->nworkers);
	if (run->accept != NULL && run->result.outcome != QUERY_FAILED)
		gpuq6_backoff_record(program, run->result.outcome == QUERY_ANSWERED);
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

/* Fills the scan slot with the aggregates, or returns the reason why not. */
static const char *
ask_engine(ScanNode *node)
{
	TupleTableSlot *slot = node->css.ss.ss_ScanTupleSlot;
	NullableDatum  *values =
		palloc(list_length(node->arguments) * sizeof(NullableDatum));
	Program	   *program = gpuq6_program_create(node->rel, values);
	bool		by_cost = gpuq6_mode < MODE_FORCE;
	Run			run = {.engine = gpuq6_engine_info(!by_cost),
					   .rel = node->rel,
					   .snapshot = node->css.ss.ps.state->es_snapshot,
					   .plan = &program->plan,
					   .args = program->args,
					   .columns = program->columns,
					   .flags = by_cost ? QUERY_IMPATIENT : 0,
					   .accept = by_cost ? accept_offer : NULL,
					   .accept_context = node};
	const char *reason;
	Error		err;

	if (calls_forbidden((Node *) list_make2(node->offload.quals, node->offload.aggrefs),
						NULL))
		return "the role may not execute one of the functions";
	if (!gpuq6_evaluate_arguments(node->arguments, node->css.ss.ps.ps_ExprContext,
								  values, &err))
		return pstrdup(err.message);
	reason = run_program(node, program, &run);
	if (reason != NULL)
		return reason;

	ExecStoreAllNullTuple(slot);
	if (!gpuq6_finish_aggregates(program, run.cells, slot->tts_values,
								 slot->tts_isnull))
		return "a sum is out of range";
	return NULL;
}

static bool
try_engine(ScanNode *node)
{
	ExprContext	 *econtext = node->css.ss.ps.ps_ExprContext;
	MemoryContext outer;
	const char	 *reason;

	node->asks_engine = false;
	ResetExprContext(econtext);
	outer = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	reason = ask_engine(node);
	MemoryContextSwitchTo(outer);

	if (reason != NULL && gpuq6_mode == MODE_REQUIRE)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("gpuq6 could not answer this aggregate: %s", reason),
				 errhint("This is an error because gpuq6.mode is \"require\".")));
	if (reason != NULL)
		return error_set(&node->fallback, "%s", reason);
	node->asks_engine = true;
	return true;
}

static TupleTableSlot *
exec_scan(CustomScanState *css)
{
	ScanNode	*node = (ScanNode *) css;
	PlanState	*state = &css->ss.ps;
	ExprContext *econtext = state->ps_ExprContext;
	bool		 answered;

	if (node->done)
		return NULL;
	node->done = true;

	answered = node->asks_engine && try_engine(node);
	gpuq6_count_query(answered);
	if (!answered)
		return gpuq6_run_stock_plan(node);

	econtext->ecxt_scantuple = css->ss.ss_ScanTupleSlot;
	if (!ExecQual(state->qual, econtext))
	{
		InstrCountFiltered1(state, 1);
		return NULL;
	}
	return state->ps_ProjInfo ? ExecProject(state->ps_ProjInfo)
							  : econtext->ecxt_scantuple;
}

static void
rescan(CustomScanState *css)
{
	((ScanNode *) css)->done = false;
	gpuq6_rescan_stock_plan((ScanNode *) css);
}

static void
end_scan(CustomScanState *css)
{
	gpuq6_end_stock_plan((ScanNode *) css);
	table_close(((ScanNode *) css)->rel, NoLock);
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
