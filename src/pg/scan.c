/*
 * scan.c
 *	  Executing a GpuAggScan.
 *
 * The engine's whole answer arrives before any row is returned.  Whatever keeps
 * it from answering is therefore handled in one way: run the stock plan, which
 * gives PostgreSQL's own result or error.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"

#include "common/clock.h"
#include "pg/history.h"
#include "pg/scan.h"

static void
begin_scan(CustomScanState *css, EState *estate, int eflags)
{
	ScanNode   *node = (ScanNode *) css;
	CustomScan *plan = (CustomScan *) css->ss.ps.plan;
	ListCell   *cell;

	node->offload = gpuq6_unpack_offload(plan->custom_private);
	node->rels = gpuq6_offload_rels(node->offload);
	node->reports = palloc0((list_length(node->rels) + 1) * sizeof(RelReport));
	node->arguments = ExecInitExprList(plan->custom_exprs, &css->ss.ps);
	node->eflags = eflags;
	node->asks_engine = true;

	/* Open from now on, so that a cursor keeps its own session from altering it. */
	node->sources = gpuq6_open_sources(node->offload);

	/*
	 * The first scan of a WITH query owns its rows, so that must not be the stock
	 * plan's.
	 */
	for_each_from(cell, plan->custom_plans, 1)
		css->custom_ps =
			lappend(css->custom_ps, ExecInitNode(lfirst(cell), estate, eflags));
}

static void
drop_rows(ScanNode *node)
{
	if (node->rows != NULL)
		gpuq6_rows_free(node->rows);
	if (node->stock_rows != NULL)
		tuplestore_end(node->stock_rows);
	node->rows = NULL;
	node->nrepeats = 0;
	node->stock_rows = NULL;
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
	node->rows = gpuq6_rows_create(node->css.ss.ss_ScanTupleSlot->tts_tupleDescriptor);
	MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	reason = gpuq6_ask_engine(node);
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

static void
next_group(ScanNode *node, TupleTableSlot *slot)
{
	if (node->nrepeats > 0)
	{
		node->nrepeats--;
		return;
	}
	gpuq6_rows_get(node->rows, slot);
	if (node->offload->repeats_groups && !TupIsNull(slot))
		node->nrepeats =
			DatumGetInt64(slot->tts_values[list_length(node->offload->keys)]) - 1;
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
		econtext->ecxt_scantuple = node->css.ss.ss_ScanTupleSlot;
		next_group(node, econtext->ecxt_scantuple);
		if (TupIsNull(econtext->ecxt_scantuple))
			return NULL;
		if (ExecQual(state->qual, econtext))
			return state->ps_ProjInfo ? ExecProject(state->ps_ProjInfo)
									  : econtext->ecxt_scantuple;
		InstrCountFiltered1(state, 1);
	}
}

/* An aggregate does most of its work before its first row. */
static TupleTableSlot *
first_stock_row(ScanNode *node)
{
	uint64			start_ns = clock_ns();
	TupleTableSlot *slot;

	gpuq6_start_stock_plan(node);
	slot = gpuq6_next_stock_row(node);
	if (node->history_key != 0)
		gpuq6_record_stock_us(node->history_key,
							  (double) (clock_ns() - start_ns) / 1000);
	return slot;
}

static TupleTableSlot *
exec_scan(CustomScanState *css)
{
	ScanNode *node = (ScanNode *) css;

	if (!node->is_started)
	{
		node->is_answered = node->asks_engine && try_engine(node);
		node->is_started = true;
		gpuq6_count_query(node->is_answered);
		if (!node->is_answered)
			return first_stock_row(node);
	}
	return node->is_answered ? next_answered_row(node) : gpuq6_next_stock_row(node);
}

static void
rescan(CustomScanState *css)
{
	ScanNode *node = (ScanNode *) css;
	ListCell *cell;

	node->is_started = false;
	drop_rows(node);
	gpuq6_restart_stock_plan(node);
	foreach(cell, css->custom_ps)
	{
		PlanState *child = lfirst(cell);

		if (css->ss.ps.chgParam != NULL)
			UpdateChangedParamSet(child, css->ss.ps.chgParam);
		if (child->chgParam == NULL)
			ExecReScan(child);
	}
}

static void
end_scan(CustomScanState *css)
{
	ScanNode *node = (ScanNode *) css;
	ListCell *cell;

	drop_rows(node);
	foreach(cell, css->custom_ps)
		ExecEndNode(lfirst(cell));
	gpuq6_close_sources(node->offload, node->sources);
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
