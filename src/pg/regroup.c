/*
 * regroup.c
 *	  Merging the device's groups by keys that the backend computes.
 *
 * This comes after the exchange with the engine, since a key may call a function that
 * has a query of its own.  The groups are sorted, which may spill, and equal neighbours
 * are merged.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/tuplesort.h"

#include "pg/compat.h"
#include "pg/regroup.h"
#include "pg/result.h"

typedef struct Regrouping
{
	const Program  *program;
	int				nkeys;
	TupleDesc		desc; /* the query's keys, and the cells */
	ExprContext	   *econtext;
	Tuplesortstate *sort;
	int				nsorted;
	SortSupportData orders[KERNEL_MAX_KEYS];

	ResultGroup	   group; /* that is being merged */
	NullableDatum *values;
} Regrouping;

/* Of rows that have these keys, and then the cells. */
TupleDesc
gpuq6_unmerged_desc(List *keys)
{
	return ExecTypeFromExprList(
		lappend(list_copy(keys), makeNullConst(BYTEAOID, -1, InvalidOid)));
}

static void
begin_sort(Regrouping *cx, const Offload *offload)
{
	AttrNumber attnums[KERNEL_MAX_KEYS];
	Oid		   operators[KERNEL_MAX_KEYS];
	Oid		   collations[KERNEL_MAX_KEYS];
	bool	   nulls_first[KERNEL_MAX_KEYS] = {false};

	for (int key = 0; key < cx->nkeys; key++)
	{
		const SortGroupClause *clause = list_nth(offload->late_clauses, key);
		SortSupport			   order = &cx->orders[cx->nsorted];

		if (clause == NULL)
			continue;
		order->ssup_cxt = CurrentMemoryContext;
		order->ssup_attno = attnums[cx->nsorted] = (AttrNumber) (key + 1);
		order->ssup_collation = collations[cx->nsorted] =
			exprCollation(list_nth(offload->late_keys, key));
		operators[cx->nsorted++] = clause->sortop;
		PrepareSortSupportFromOrderingOp(clause->sortop, order);
	}
	cx->sort =
		tuplesort_begin_heap(cx->desc, cx->nsorted, attnums, operators, collations,
							 nulls_first, work_mem, NULL, TUPLESORT_NONE);
}

static void
sort_groups(Regrouping *cx, const Offload *offload, Rows *unmerged)
{
	TupleTableSlot *in =
		MakeSingleTupleTableSlot(gpuq6_unmerged_desc(offload->keys), &TTSOpsVirtual);
	TupleTableSlot *out = MakeSingleTupleTableSlot(cx->desc, &TTSOpsVirtual);
	List		   *keys = NIL;
	ListCell	   *cell;

	foreach(cell, offload->late_keys)
		keys = lappend(keys, ExecInitExprWithParams(
								 lfirst(cell), cx->econtext->ecxt_param_list_info));
	cx->econtext->ecxt_scantuple = in;
	for (gpuq6_rows_get(unmerged, in); !TupIsNull(in); gpuq6_rows_get(unmerged, in))
	{
		CHECK_FOR_INTERRUPTS();
		ResetExprContext(cx->econtext);
		ExecClearTuple(out);
		for (int i = 0; i < cx->nkeys; i++)
			out->tts_values[i] = ExecEvalExprSwitchContext(
				list_nth(keys, i), cx->econtext, &out->tts_isnull[i]);
		out->tts_values[cx->nkeys] = slot_getattr(in, list_length(offload->keys) + 1,
												  &out->tts_isnull[cx->nkeys]);
		tuplesort_puttupleslot(cx->sort, ExecStoreVirtualTuple(out));
	}
	tuplesort_performsort(cx->sort);
}

static bool
have_same_keys(Regrouping *cx, const TupleTableSlot *a, const TupleTableSlot *b)
{
	for (int i = 0; i < cx->nsorted; i++)
	{
		int key = cx->orders[i].ssup_attno - 1;

		if (ApplySortComparator(a->tts_values[key], a->tts_isnull[key],
								b->tts_values[key], b->tts_isnull[key],
								&cx->orders[i]) != 0)
			return false;
	}
	return true;
}

static void
take_cells(Regrouping *cx, const TupleTableSlot *slot, bool is_first)
{
	const IrPlan *plan = &cx->program->plan;
	const char	 *bytes = VARDATA_ANY(DatumGetPointer(slot->tts_values[cx->nkeys]));

	for (int i = 0; i < plan->counts.naccumulators; i++)
	{
		Cell cell;

		memcpy(&cell, bytes + i * sizeof(Cell), sizeof(Cell));
		cx->group.cells[i] =
			is_first ? cell
					 : cell_merge(plan->accumulators[i].kind, cx->group.cells[i], cell);
	}
}

static bool
put_group(Regrouping *cx, const TupleTableSlot *first, Rows *rows, Error *err)
{
	const Program *program = cx->program;
	MemoryContext  outer;
	bool		   ok;

	ResetExprContext(cx->econtext);
	outer = MemoryContextSwitchTo(cx->econtext->ecxt_per_tuple_memory);
	for (int i = 0; i < cx->nkeys; i++)
		cx->values[i] = (NullableDatum){first->tts_values[i], first->tts_isnull[i]};
	ok = gpuq6_finish_outputs(program, &cx->group, ir_result(&program->plan)->nkeys,
							  list_length(program->outputs), &cx->values[cx->nkeys],
							  err);
	MemoryContextSwitchTo(outer);
	if (ok)
		gpuq6_rows_put(rows, cx->values);
	return ok;
}

static bool
next_group(Regrouping *cx, TupleTableSlot *slot)
{
	CHECK_FOR_INTERRUPTS();
	if (!tuplesort_gettupleslot(cx->sort, true, false, slot, NULL))
		return false;
	slot_getallattrs(slot);
	return true;
}

static bool
has_distinct_aggregate(const IrPlan *plan)
{
	for (int i = 0; i < plan->counts.npipelines; i++)
	{
		if (plan->pipelines[i].sink == IR_SINK_SET)
			return true;
	}
	return false;
}

static bool
merge_groups(Regrouping *cx, Rows *rows, Error *err)
{
	TupleTableSlot *first = MakeSingleTupleTableSlot(cx->desc, &TTSOpsMinimalTuple);
	TupleTableSlot *next = MakeSingleTupleTableSlot(cx->desc, &TTSOpsMinimalTuple);

	for (bool has_more = next_group(cx, next); has_more;)
	{
		slot_getallattrs(ExecCopySlot(first, next));
		take_cells(cx, first, true);
		while ((has_more = next_group(cx, next)) && have_same_keys(cx, first, next))
		{
			if (has_distinct_aggregate(&cx->program->plan))
				return error_set(err,
								 "groups with a DISTINCT aggregate cannot be merged");
			take_cells(cx, next, false);
		}
		if (!put_group(cx, first, rows, err))
			return false;
	}
	return true;
}

/* Fills node->rows.  False if the stock plan has to run. */
bool
gpuq6_regroup(ScanNode *node, const Program *program, Rows *unmerged, Error *err)
{
	const Offload *offload = node->offload;
	int			   natts = node->css.ss.ss_ScanTupleSlot->tts_tupleDescriptor->natts;
	Regrouping	  *cx = palloc0(sizeof(Regrouping));
	bool		   ok;

	cx->program = program;
	cx->nkeys = list_length(offload->late_keys);
	cx->desc = gpuq6_unmerged_desc(offload->late_keys);
	cx->econtext = CreateExprContext(node->css.ss.ps.state);
	cx->values = palloc(natts * sizeof(NullableDatum));
	for (int i = 0; i < natts; i++)
		cx->values[i] = (NullableDatum){.isnull = true};

	begin_sort(cx, offload);
	sort_groups(cx, offload, unmerged);
	ok = merge_groups(cx, node->rows, err);
	tuplesort_end(cx->sort);
	FreeExprContext(cx->econtext, true);
	return ok;
}
