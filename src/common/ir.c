/*
 * ir.c
 *	  Plans in messages, and the results of plans.
 *
 * Whatever ir_read() accepts can be indexed and compiled without further checks.
 */
#include "common/ir.h"

const IrOpInfo ir_ops[IR_NOPS] = {
#define IR_OP(name, helper, arity, operands, result, fault) \
	{helper, arity, IR_TYPE_##operands, IR_TYPE_##result, fault},
#include "common/ir_ops.def"
#undef IR_OP
};

/* The type that "expr" yields, given the expressions before it. */
IrType
ir_result_type(const IrExpr *exprs, const IrExpr *expr)
{
	IrType type = ir_ops[expr->op].result_type;

	return type == IR_TYPE_ANY ? exprs[expr->operand[0]].type : type;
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

/* Equal plans are written as equal bytes. */
void
ir_write(const IrPlan *plan, WireWriter *out)
{
	wire_put(out, &plan->counts, 1);
	wire_put(out, plan->pipelines, plan->counts.npipelines);
	wire_put(out, plan->exprs, plan->counts.nexprs);
	wire_put(out, plan->accumulators, plan->counts.naccumulators);
	wire_put(out, plan->consts, plan->counts.nconsts);
}

static bool
has_type(const IrPlan *plan, IrRef ref, IrType type)
{
	return ref < plan->counts.nexprs &&
		   (type == IR_TYPE_ANY || plan->exprs[ref].type == type);
}

static bool
leaf_is_valid(const IrPlan *plan, const IrExpr *expr)
{
	IrRef number = expr->operand[0];

	switch (expr->op)
	{
		case IR_COLUMN:
			return number < plan->counts.ncolumns;
		case IR_ARG:
			return number < plan->counts.nargs && expr->operand[1] <= 128;
		case IR_CONST:
			return number < plan->counts.nconsts &&
				   !too_many_digits(wide_value(plan->consts[number]));
		default:
			return true;
	}
}

static bool
expr_is_valid(const IrPlan *plan, IrRef ref)
{
	const IrExpr *expr = &plan->exprs[ref];

	if (expr->op >= IR_NOPS || !leaf_is_valid(plan, expr))
		return false;
	for (int i = 0; i < ir_ops[expr->op].arity; i++)
	{
		if (expr->operand[i] >= ref ||
			!has_type(plan, expr->operand[i], ir_ops[expr->op].operand_type))
			return false;
	}
	return expr->type == ir_result_type(plan->exprs, expr);
}

static bool
accumulator_is_valid(const IrPlan *plan, const IrAccumulator *accumulator)
{
	IrType type = accumulator->kind == CELL_FLOAT_SUM ? IR_TYPE_FLOAT : IR_TYPE_INT;

	return accumulator->kind < CELL_NKINDS && has_type(plan, accumulator->input, type);
}

/* A table source consumes no other pipeline, so its pipeline is a whole tree. */
static bool
tree_is_valid(const IrPlan *plan)
{
	const IrPipeline *root;

	if (!ir_scans(plan))
		return true;
	root = ir_root(plan);
	return plan->counts.npipelines == 1 && root->consumer == IR_NONE &&
		   root->source == IR_SOURCE_TABLE && root->sink == IR_SINK_AGGREGATE &&
		   has_type(plan, root->filter, IR_TYPE_INT) &&
		   has_type(plan, root->skip_filter, IR_TYPE_INT) &&
		   plan->counts.naccumulators > 0;
}

/* The plan points into the message. */
bool
ir_read(WireReader *in, IrPlan *plan)
{
	const IrCounts *counts = wire_take(in, IrCounts, 1);

	if (counts == NULL || counts->nexprs > IR_MAX_EXPRS ||
		counts->naccumulators > IR_MAX_ACCUMULATORS ||
		counts->ncolumns > IR_MAX_COLUMNS || counts->nargs > IR_MAX_ARGS)
		return false;

	plan->counts = *counts;
	plan->pipelines = wire_take(in, IrPipeline, counts->npipelines);
	plan->exprs = wire_take(in, IrExpr, counts->nexprs);
	plan->accumulators = wire_take(in, IrAccumulator, counts->naccumulators);
	plan->consts = wire_take(in, Wide, counts->nconsts);
	if (in->overrun)
		return false;

	for (IrRef ref = 0; ref < counts->nexprs; ref++)
	{
		if (!expr_is_valid(plan, ref))
			return false;
	}
	for (int i = 0; i < counts->naccumulators; i++)
	{
		if (!accumulator_is_valid(plan, &plan->accumulators[i]))
			return false;
	}
	return tree_is_valid(plan);
}
