/*
 * ir_wire.c
 *	  Plans in messages.
 *
 * Whatever ir_read() accepts can be indexed and compiled without further checks.
 */
#include "common/ir.h"

/* Equal plans are written as equal bytes. */
void
ir_write(const IrPlan *plan, WireWriter *out)
{
	wire_put(out, &plan->counts, 1);
	wire_put(out, plan->pipelines, plan->counts.npipelines);
	wire_put(out, plan->exprs, plan->counts.nexprs);
	wire_put(out, plan->keys, plan->counts.nkeys);
	wire_put(out, plan->accumulators, plan->counts.naccumulators);
	wire_put(out, plan->consts, plan->counts.nconsts);
	wire_put(out, plan->arrays, plan->counts.narrays);
}

static bool
has_type(const IrPlan *plan, IrRef ref, IrType type)
{
	return ref < plan->counts.nexprs && plan->exprs[ref].type == type;
}

static bool
is_column_or_none(const IrPlan *plan, IrRef column)
{
	return column == IR_NONE || column < plan->counts.ncolumns;
}

static bool
leaf_is_valid(const IrPlan *plan, const IrExpr *expr)
{
	IrRef number = expr->operand[0];

	switch (expr->op)
	{
		case IR_ARG:
			return number < plan->counts.nargs && expr->operand[1] <= 128;
		case IR_CONST:
			return number < plan->counts.nconsts &&
				   !too_many_digits(wide_value(plan->consts[number]));
		case IR_CODES:
		case IR_BOUNDS:
		case IR_STRINGS:
			return number < plan->counts.narrays &&
				   plan->arrays[number].type == expr->type;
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
		IrType type = (uint8_t) ir_ops[expr->op].operand_types[i];

		if (expr->operand[i] >= ref ||
			!has_type(plan, expr->operand[i],
					  type == IR_TYPE_ANY ? plan->exprs[expr->operand[0]].type : type))
			return false;
	}
	return expr->type == ir_result_type(plan->exprs, expr) &&
		   (expr->op != IR_CHOOSE || expr->type == IR_TYPE_INT ||
			expr->type == IR_TYPE_FLOAT);
}

static bool
accumulator_is_valid(const IrPlan *plan, const IrAccumulator *accumulator)
{
	bool of_floats =
		accumulator->kind == CELL_FLOAT_SUM || accumulator->kind == CELL_FLOAT_PAIR;

	return accumulator->kind < CELL_NKINDS &&
		   has_type(plan, accumulator->input, of_floats ? IR_TYPE_FLOAT : IR_TYPE_INT);
}

static bool
sink_is_valid(const IrPlan *plan, int number)
{
	const IrPipeline *pipeline = &plan->pipelines[number];
	int				  result_keys = ir_result(plan)->nkeys;

	switch (pipeline->sink)
	{
		case IR_SINK_RESULT:
			return pipeline->nkeys == result_keys &&
				   result_keys + plan->counts.naccumulators > 0;
		case IR_SINK_SET:
			return pipeline->nkeys > 0;
		case IR_SINK_RANK:
			return number == plan->counts.npipelines - 1 && result_keys > 0 &&
				   pipeline->nkeys <= IR_MAX_RANK_KEYS;
		default:
			return false;
	}
}

static bool
reads_its_source(const IrPlan *plan, const IrPipeline *pipeline)
{
	bool needed[IR_MAX_EXPRS] = {false};

	needed[pipeline->filter] = true;
	ir_mark_outputs(plan, pipeline, needed);
	ir_mark_operands(plan, needed);
	for (IrRef ref = 0; ref < plan->counts.nexprs; ref++)
	{
		if (needed[ref] && plan->exprs[ref].op == IR_COLUMN &&
			plan->exprs[ref].operand[0] >= ir_ncolumns(plan, pipeline))
			return false;
	}
	return true;
}

static bool
pipeline_is_valid(const IrPlan *plan, int number)
{
	const IrPipeline *pipeline = &plan->pipelines[number];

	if (pipeline->source != IR_NONE &&
		(pipeline->source >= number ||
		 plan->pipelines[pipeline->source].sink != IR_SINK_SET))
		return false;
	return ir_result(plan) != NULL && sink_is_valid(plan, number) &&
		   pipeline->nkeys <= KERNEL_MAX_KEYS &&
		   pipeline->first_key + pipeline->nkeys <= plan->counts.nkeys &&
		   ir_args_size(&plan->counts, pipeline->nkeys) <= KERNEL_ARGS_BYTES &&
		   has_type(plan, pipeline->filter, IR_TYPE_INT) &&
		   has_type(plan, pipeline->skip_filter, IR_TYPE_INT) &&
		   reads_its_source(plan, pipeline);
}

static bool
plan_is_valid(const IrPlan *plan)
{
	const IrCounts *counts = &plan->counts;
	bool			valid = true;

	for (int i = 0; valid && i < counts->narrays; i++)
		valid = is_column_or_none(plan, plan->arrays[i].column) &&
				(plan->arrays[i].column == IR_NONE ||
				 plan->arrays[i].type == IR_TYPE_STRINGS);
	for (IrRef ref = 0; valid && ref < counts->nexprs; ref++)
		valid = expr_is_valid(plan, ref);
	for (int i = 0; valid && i < counts->nkeys; i++)
		valid = has_type(plan, plan->keys[i].value, IR_TYPE_INT) &&
				is_column_or_none(plan, plan->keys[i].column);
	for (int i = 0; valid && i < counts->naccumulators; i++)
		valid = accumulator_is_valid(plan, &plan->accumulators[i]);
	for (int i = 0; valid && i < counts->npipelines; i++)
		valid = pipeline_is_valid(plan, i);
	return valid;
}

/* The plan points into the message. */
bool
ir_read(WireReader *in, IrPlan *plan)
{
	const IrCounts *counts = wire_take(in, IrCounts, 1);

	if (counts == NULL || counts->npipelines > IR_MAX_PIPELINES ||
		counts->nexprs > IR_MAX_EXPRS || counts->naccumulators > IR_MAX_ACCUMULATORS ||
		counts->ncolumns > IR_MAX_COLUMNS || counts->narrays > IR_MAX_ARRAYS)
		return false;

	plan->counts = *counts;
	plan->pipelines = wire_take(in, IrPipeline, counts->npipelines);
	plan->exprs = wire_take(in, IrExpr, counts->nexprs);
	plan->keys = wire_take(in, IrKey, counts->nkeys);
	plan->accumulators = wire_take(in, IrAccumulator, counts->naccumulators);
	plan->consts = wire_take(in, Wide, counts->nconsts);
	plan->arrays = wire_take(in, IrArray, counts->narrays);
	return !in->overrun && plan_is_valid(plan);
}
