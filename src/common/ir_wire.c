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
	wire_put(out, plan->fields, plan->counts.nfields);
	wire_put(out, plan->joins, plan->counts.njoins);
	wire_put(out, plan->partials, plan->counts.npartials);
}

static bool
has_type(const IrPlan *plan, IrRef ref, IrType type)
{
	return ref < plan->counts.nexprs && plan->exprs[ref].type == type;
}

static bool
is_column_or_none(const IrPlan *plan, IrRef column)
{
	return column == IR_NONE || column < plan->counts.ncolumns ||
		   (column >= IR_FIELD_COLUMN(0) &&
			column < IR_FIELD_COLUMN(plan->counts.nfields));
}

static bool
leaf_is_valid(const IrPlan *plan, const IrExpr *expr)
{
	IrRef number = expr->operand[0];

	switch (expr->op)
	{
		case IR_FIELD:
			return number < plan->counts.nfields;
		case IR_MATCH:
			return number < plan->counts.nsides;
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
	for (int i = ir_ops[expr->op].arity; i > 0 && i < IR_MAX_OPERANDS; i++)
	{
		if (expr->operand[i] != 0)
			return false;
	}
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
join_is_valid(const IrPlan *plan, const IrJoin *join)
{
	return join->side < plan->counts.nsides && join->kind <= MATCH_NONE &&
		   (!join->spreads || join->kind == MATCH_EACH ||
			join->kind == MATCH_EACH_OR_NULL) &&
		   (!join->screens || join->kind == MATCH_EACH || join->kind == MATCH_ANY) &&
		   has_type(plan, join->key, IR_TYPE_INT) &&
		   has_type(plan, join->condition, IR_TYPE_INT) &&
		   has_type(plan, join->filter, IR_TYPE_INT);
}

static bool
sink_is_valid(const IrPlan *plan, int number)
{
	const IrPipeline *pipeline = &plan->pipelines[number];
	const IrPipeline *result = ir_result(plan);
	bool			  is_last = number == plan->counts.npipelines - 1;

	switch (pipeline->sink)
	{
		case IR_SINK_RESULT:
			return pipeline->nkeys == result->nkeys &&
				   result->nkeys + plan->counts.naccumulators > 0;
		case IR_SINK_SET:
		case IR_SINK_PARTIAL:
			return result != NULL && pipeline->nkeys > 0;
		case IR_SINK_SIDE:
			return is_last;
		case IR_SINK_RANK:
			return is_last && result != NULL && result->nkeys > 0 &&
				   pipeline->njoins == 0 && pipeline->nkeys <= IR_MAX_RANK_KEYS;
		default:
			return false;
	}
}

static bool
source_is_valid(const IrPlan *plan, int number)
{
	const IrPipeline *pipeline = &plan->pipelines[number];

	if (pipeline->source == IR_FIRST_SIDE)
		return plan->counts.nsides > 0 && plan->counts.ncolumns == 0;
	return pipeline->source == IR_NONE ||
		   (pipeline->source < number && plan->pipelines[pipeline->source].nkeys > 0 &&
			(plan->pipelines[pipeline->source].sink != IR_SINK_RESULT ||
			 pipeline->sink == IR_SINK_SIDE));
}

/* Whether each expression reads only what is there by the time that it is evaluated. */
static bool
reads_in_order(const IrPlan *plan, const IrPipeline *pipeline, const IrSides *sides)
{
	IrSides source = ir_source_sides(pipeline);
	IrSides joined = source;
	IrSides unknown = sides[pipeline->filter] & ~source;
	bool	needed[IR_MAX_EXPRS] = {false};

	for (int i = 0; i < pipeline->njoins; i++)
	{
		const IrJoin *join = ir_join(plan, pipeline, i);

		unknown |=
			sides[join->key] & ~(join->screens || join->spreads ? source : joined);
		unknown |= joined & 1u << join->side;
		joined |= 1u << join->side;
		unknown |= (sides[join->condition] | sides[join->filter]) & ~joined;
	}
	ir_mark_pipeline(plan, pipeline, needed);
	for (IrRef ref = 0; ref < plan->counts.nexprs; ref++)
	{
		if (needed[ref] &&
			((sides[ref] & ~joined) != 0 ||
			 (plan->exprs[ref].op == IR_COLUMN &&
			  plan->exprs[ref].operand[0] >= ir_ncolumns(plan, pipeline))))
			return false;
	}
	return unknown == 0;
}

static bool
pipeline_is_valid(const IrPlan *plan, int number, const IrSides *sides)
{
	const IrPipeline *pipeline = &plan->pipelines[number];

	return source_is_valid(plan, number) && sink_is_valid(plan, number) &&
		   pipeline->nkeys <= KERNEL_MAX_KEYS &&
		   pipeline->first_key + pipeline->nkeys <= plan->counts.nkeys &&
		   pipeline->first_join + pipeline->njoins <= plan->counts.njoins &&
		   ir_args_size(&plan->counts, pipeline->nkeys) <= KERNEL_ARGS_BYTES &&
		   has_type(plan, pipeline->filter, IR_TYPE_INT) &&
		   has_type(plan, pipeline->skip_filter, IR_TYPE_INT) &&
		   reads_in_order(plan, pipeline, sides);
}

static bool
plan_is_valid(const IrPlan *plan)
{
	const IrCounts *counts = &plan->counts;
	bool			valid = true;
	IrSides			sides[IR_MAX_EXPRS];

	for (int i = 0; valid && i < counts->nfields; i++)
		valid = plan->fields[i].side < counts->nsides;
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
	for (int i = 0; valid && i < counts->npartials; i++)
		valid = accumulator_is_valid(plan, &plan->partials[i]);
	for (int i = 0; valid && i < counts->njoins; i++)
		valid = join_is_valid(plan, &plan->joins[i]);
	if (valid)
		ir_find_sides(plan, sides);
	for (int i = 0; valid && i < counts->npipelines; i++)
		valid = pipeline_is_valid(plan, i, sides);
	return valid;
}

/* The plan points into the message. */
bool
ir_read(WireReader *in, IrPlan *plan)
{
	const IrCounts *counts = wire_take(in, IrCounts, 1);

	if (counts == NULL || counts->npipelines > IR_MAX_PIPELINES ||
		counts->nexprs > IR_MAX_EXPRS || counts->naccumulators > IR_MAX_ACCUMULATORS ||
		counts->ncolumns > IR_MAX_COLUMNS || counts->narrays > IR_MAX_ARRAYS ||
		counts->nsides > IR_MAX_SIDES || counts->nfields > IR_MAX_FIELDS ||
		counts->njoins > IR_MAX_JOINS || counts->npartials > IR_MAX_ACCUMULATORS)
		return false;

	plan->counts = *counts;
	plan->pipelines = wire_take(in, IrPipeline, counts->npipelines);
	plan->exprs = wire_take(in, IrExpr, counts->nexprs);
	plan->keys = wire_take(in, IrKey, counts->nkeys);
	plan->accumulators = wire_take(in, IrAccumulator, counts->naccumulators);
	plan->consts = wire_take(in, Wide, counts->nconsts);
	plan->arrays = wire_take(in, IrArray, counts->narrays);
	plan->fields = wire_take(in, IrField, counts->nfields);
	plan->joins = wire_take(in, IrJoin, counts->njoins);
	plan->partials = wire_take(in, IrAccumulator, counts->npartials);
	return !in->overrun && plan_is_valid(plan);
}
