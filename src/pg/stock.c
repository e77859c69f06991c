/*
 * stock.c
 *	  Running the stock plan in a GpuAggScan's place.
 *
 * The plan is initialized only when it is needed.  The planner kept it from
 * deciding whether the query uses JIT or parallel mode, so it gets here what it
 * would have had on its own.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "jit/jit.h"
#include "miscadmin.h"

#include "pg/scan.h"

/* Each takes some 50 kB until the query ends; later scans go without workers. */
#define MAX_PARALLEL_RESTARTS 100

/* As in standard_planner(). */
static int
jit_flags_for(Cost cost)
{
	if (!jit_enabled || jit_above_cost < 0 || cost <= jit_above_cost)
		return PGJIT_NONE;
	return PGJIT_PERFORM | (jit_expressions ? PGJIT_EXPR : 0) |
		   (jit_tuple_deforming ? PGJIT_DEFORM : 0) |
		   (jit_optimize_above_cost >= 0 && cost > jit_optimize_above_cost ? PGJIT_OPT3
																		   : 0) |
		   (jit_inline_above_cost >= 0 && cost > jit_inline_above_cost ? PGJIT_INLINE
																	   : 0);
}

static PlanState *
stock_state(ScanNode *node)
{
	EState		 *estate = node->css.ss.ps.state;
	Plan		 *plan = linitial(((CustomScan *) node->css.ss.ps.plan)->custom_plans);
	MemoryContext outer = MemoryContextSwitchTo(estate->es_query_cxt);

	if (node->stock == NULL)
	{
		estate->es_jit_flags |= jit_flags_for(plan->total_cost);
		node->stock = ExecInitNode(plan, estate, node->eflags);
		node->css.custom_ps = lappend(node->css.custom_ps, node->stock);
	}
	MemoryContextSwitchTo(outer);
	return node->stock;
}

/* Parallel mode must end within this call, so such a plan is run to its end at once. */
void
gpuq6_start_stock_plan(ScanNode *node)
{
	EState		   *estate = node->css.ss.ps.state;
	PlanState	   *stock = stock_state(node);
	TupleTableSlot *slot;
	MemoryContext	outer;

	if (!node->offload->stock_is_parallel || estate->es_use_parallel_mode)
		return;
	outer = MemoryContextSwitchTo(estate->es_query_cxt);
	node->stock_rows = tuplestore_begin_heap(false, false, work_mem);
	if (node->stock_row_slot == NULL)
		node->stock_row_slot = ExecInitExtraTupleSlot(estate, ExecGetResultType(stock),
													  &TTSOpsMinimalTuple);
	MemoryContextSwitchTo(outer);

	EnterParallelMode();
	estate->es_use_parallel_mode = true;
	for (slot = ExecProcNode(stock); !TupIsNull(slot); slot = ExecProcNode(stock))
		tuplestore_puttupleslot(node->stock_rows, slot);
	ExecShutdownNode(stock);
	estate->es_use_parallel_mode = false;
	ExitParallelMode();
}

TupleTableSlot *
gpuq6_next_stock_row(ScanNode *node)
{
	TupleTableSlot *slot = node->stock_row_slot;

	if (node->stock_rows != NULL)
		(void) tuplestore_gettupleslot(node->stock_rows, true, false, slot);
	else
		slot = ExecProcNode(node->stock);
	return TupIsNull(slot) ? NULL
						   : ExecCopySlot(node->css.ss.ps.ps_ResultTupleSlot, slot);
}

/* Before a rescan.  A Gather that has been shut down cannot be scanned again. */
void
gpuq6_restart_stock_plan(ScanNode *node)
{
	if (!node->offload->stock_is_parallel || node->stock == NULL)
		return;
	ExecEndNode(node->stock);
	node->css.custom_ps = list_delete_last(node->css.custom_ps);
	node->stock = NULL;
	node->offload->stock_is_parallel = ++node->nrestarts < MAX_PARALLEL_RESTARTS;
}
