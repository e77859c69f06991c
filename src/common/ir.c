/*
 * ir.c
 *	  Finding one's way in a plan, and merging its results.
 */
#include "common/ir.h"

const IrOpInfo ir_ops[IR_NOPS] = {
#define IR_OP(name, helper, operands, result, fault) \
	{helper, sizeof(operands) - 1, operands, result, fault},
#include "common/ir_ops.def"
#undef IR_OP
};

/* The first pipeline that adds to the result, or NULL. */
const IrPipeline *
ir_result(const IrPlan *plan)
{
	for (int i = 0; i < plan->counts.npipelines; i++)
	{
		if (plan->pipelines[i].sink == IR_SINK_RESULT)
			return &plan->pipelines[i];
	}
	return NULL;
}

/* A pipeline that makes the groups which this one reads, or NULL. */
const IrPipeline *
ir_source(const IrPlan *plan, const IrPipeline *pipeline)
{
	if (pipeline->sink == IR_SINK_RANK)
		return ir_result(plan);
	return ir_reads_rows(pipeline) ? NULL : &plan->pipelines[pipeline->source];
}

/* How many columns the pipeline's source has. */
int
ir_ncolumns(const IrPlan *plan, const IrPipeline *pipeline)
{
	const IrPipeline *source = ir_source(plan, pipeline);

	return source != NULL ? source->nkeys + ir_ncells(plan, source)
						  : plan->counts.ncolumns;
}

/* What the pipeline adds to a cell; IR_NONE if it is another's. */
IrRef
ir_input(const IrPlan *plan, const IrPipeline *pipeline, int cell)
{
	const IrAccumulator *accumulator = ir_cell(plan, pipeline, cell);

	return accumulator->pipeline == pipeline - plan->pipelines ? accumulator->input
															   : IR_NONE;
}

/* The type that "expr" yields, given the expressions before it. */
IrType
ir_result_type(const IrExpr *exprs, const IrExpr *expr)
{
	IrType type = ir_ops[expr->op].result_type;

	return type == IR_TYPE_ANY ? exprs[expr->operand[0]].type : type;
}

/* Extends "needed" to the operands of its members, and returns their number. */
int
ir_mark_operands(const IrPlan *plan, bool *needed)
{
	int count = 0;

	for (int ref = plan->counts.nexprs - 1; ref >= 0; ref--)
	{
		if (!needed[ref])
			continue;
		for (int i = 0; i < ir_ops[plan->exprs[ref].op].arity; i++)
			needed[plan->exprs[ref].operand[i]] = true;
		count++;
	}
	return count;
}

/* Adds to "needed" the expressions that go into the pipeline's sink. */
void
ir_mark_outputs(const IrPlan *plan, const IrPipeline *pipeline, bool *needed)
{
	for (int i = 0; i < pipeline->nkeys; i++)
		needed[plan->keys[pipeline->first_key + i].value] = true;
	for (int i = 0; i < ir_ncells(plan, pipeline); i++)
	{
		if (ir_input(plan, pipeline, i) != IR_NONE)
			needed[ir_input(plan, pipeline, i)] = true;
	}
}

/* Sets "needed" for all the expressions that the pipeline evaluates. */
void
ir_mark_pipeline(const IrPlan *plan, const IrPipeline *pipeline, bool *needed)
{
	needed[pipeline->filter] = true;
	for (int i = 0; i < pipeline->njoins; i++)
	{
		const IrJoin *join = ir_join(plan, pipeline, i);

		needed[join->key] = needed[join->condition] = needed[join->filter] = true;
	}
	ir_mark_outputs(plan, pipeline, needed);
	ir_mark_operands(plan, needed);
}

/* Fills in what each expression reads. */
void
ir_find_sides(const IrPlan *plan, IrSides *sides)
{
	for (IrRef ref = 0; ref < plan->counts.nexprs; ref++)
	{
		const IrExpr *expr = &plan->exprs[ref];

		sides[ref] = expr->op == IR_COLUMN	? IR_COLUMNS
					 : expr->op == IR_MATCH ? 1u << expr->operand[0]
					 : expr->op == IR_FIELD ? 1u << plan->fields[expr->operand[0]].side
											: 0;
		for (int i = 0; i < ir_ops[expr->op].arity; i++)
			sides[ref] |= sides[expr->operand[i]];
	}
}

/* The result of no rows. */
void
ir_result_init(const IrPlan *plan, KernelResult *result)
{
	result->faults = 0;
	for (int i = 0; i < plan->counts.naccumulators; i++)
		result->cells[i] = cell_empty(plan->accumulators[i].kind);
}

void
ir_result_merge(const IrPlan *plan, KernelResult *into, const KernelResult *other)
{
	into->faults |= other->faults;
	for (int i = 0; i < plan->counts.naccumulators; i++)
		into->cells[i] =
			cell_merge(plan->accumulators[i].kind, into->cells[i], other->cells[i]);
}
