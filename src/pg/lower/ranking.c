/*
 * ranking.c
 *	  Letting the engine leave out groups that HAVING or LIMIT would drop.
 *
 * The plan still applies HAVING, sorts and limits whatever comes back.  So the
 * engine may return more than is wanted, and can go by as much of the order as can
 * be lowered.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "nodes/parsenodes.h"
#include "utils/typcache.h"

#include "pg/lower/codebook.h"
#include "pg/lower/expr.h"
#include "pg/lower/query.h"

/* LIMIT and OFFSET together, or zero if the rows are not limited. */
static uint64
wanted_groups(const Program *program, List *limits)
{
	uint64	  count = 0;
	ListCell *cell;

	foreach(cell, limits)
	{
		const NullableDatum *limit =
			&program->arguments[lfirst_node(Param, cell)->paramid];
		int64 value = limit->isnull ? 0 : DatumGetInt64(limit->value);

		if (value < 0 || (value == 0 && foreach_current_index(cell) == 0))
			return 0;
		count += value;
	}
	return count;
}

/*
 * Adds the keys for one expression of ORDER BY.  On its own, a NULL would come
 * first.
 */
static int
lower_sort_key(Program *program, const Offload *offload, int number, IrKey *keys)
{
	const SortGroupClause *clause =
		list_nth_node(SortGroupClause, offload->sort_clauses, number);
	Expr		   *expr = list_nth(offload->sort_keys, number);
	Value			value = gpuq6_lower_expr(program, expr);
	TypeCacheEntry *type =
		lookup_type_cache(exprType((Node *) expr), TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
	bool  is_coded = value.type->class == CLASS_CODED;
	int	  count = 0;
	IrRef ref;

	if ((clause->sortop != type->lt_opr && clause->sortop != type->gt_opr) ||
		value.type->class == CLASS_OTHER || (is_coded && !offload->has_many_groups))
		return gpuq6_refuse(program, "this order is left to the backend");

	value = gpuq6_computed(program, &value);
	ref = is_coded ? gpuq6_order(program, &value, exprCollation((Node *) expr),
								 number == 0 ? MAX_VALUES : FEW_VALUES)
						 .rank
				   : gpuq6_sortable_ref(program, &value, value.scale);
	if (!clause->nulls_first)
		keys[count++] = (IrKey){gpuq6_ir_unary(program, IR_IS_NULL, ref), IR_NONE};
	if (clause->sortop != type->lt_opr)
		ref = gpuq6_ir_by(program, IR_MUL, ref, -1);
	keys[count++] = (IrKey){ref, IR_NONE};
	return count;
}

/* Returns how many keys there are. */
static int
lower_order(Program *program, const Offload *offload, IrKey *keys)
{
	int nkeys = 0;
	int number = 0;

	for (; number < list_length(offload->sort_keys) && nkeys + 2 <= IR_MAX_RANK_KEYS;
		 number++)
	{
		IrCounts before = program->plan.counts;
		int		 count = lower_sort_key(program, offload, number, &keys[nkeys]);

		if (program->refusal != NULL)
		{
			gpuq6_program_undo(program, &before);
			break;
		}
		nkeys += count;
	}
	program->keeps_ties =
		offload->keeps_ties || number < list_length(offload->sort_keys);
	return nkeys;
}

/*
 * The stock plan computes its targets for the groups that it then drops, and so raises
 * their errors.  As far as they can be lowered, they fault here, and all groups come
 * back.
 */
static IrRef
check_targets(Program *program, List *targets, IrRef filter)
{
	IrRef	  always = gpuq6_ir_const(program, true);
	ListCell *cell;

	foreach(cell, targets)
	{
		IrCounts before = program->plan.counts;
		Value	 value = gpuq6_lower_expr(program, lfirst(cell));
		IrRef	 faults = gpuq6_ir3(program, IR_CHOOSE, always, always,
									gpuq6_ir_not_null(program, value.ref));
		IrRef	 checked = gpuq6_ir(program, IR_AND,
									gpuq6_ir_unary(program, IR_IS_TRUE, filter), faults);

		if (program->refusal == NULL)
			filter = checked;
		else
			gpuq6_program_undo(program, &before);
	}
	return filter;
}

/* After a refusal, the caller takes back what this has added. */
void
gpuq6_lower_ranking(Program *program, const Offload *offload)
{
	IrPipeline rank = {.source = IR_NONE, .sink = IR_SINK_RANK};
	IrKey	   keys[IR_MAX_RANK_KEYS];

	program->max_groups = wanted_groups(program, offload->limits);
	if (offload->having == NULL && program->max_groups == 0)
		return;

	program->reads_outputs = true;
	rank.skip_filter = gpuq6_ir_const(program, true);
	rank.filter = offload->having != NULL
					  ? gpuq6_lower_condition(program, offload->having)
					  : rank.skip_filter;
	if (program->refusal == NULL && program->max_groups > 0)
	{
		rank.nkeys = lower_order(program, offload, keys);
		rank.filter = check_targets(program, offload->targets, rank.filter);
	}
	if (offload->having != NULL || rank.nkeys > 0 || !program->keeps_ties)
		gpuq6_add_pipeline(program, rank, keys);
}
