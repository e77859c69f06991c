/*
 * aggregates.c
 *	  SQL's aggregates: the cells that each needs, and its value from those.
 *
 * Every aggregate counts its inputs, which is how it knows to be NULL.  Averages
 * are divided by PostgreSQL's own functions, as its final functions do.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/regproc.h"

#include "pg/decimal.h"
#include "pg/lower/aggregates.h"
#include "pg/lower/codebook.h"
#include "pg/lower/expr.h"
#include "pg/lower/numerics.h"
#include "pg/lower/operators.h"
#include "pg/lower/spans.h"
#include "pg/lower/statistics.h"

/*
 * Whether PostgreSQL's float sum overflows can depend on the order of the rows.
 * With no input above these limits it cannot, in the largest possible table.  An
 * average also sums squares.
 */
#define FLOAT4_SUM_LIMIT 1e25
#define FLOAT8_SUM_LIMIT 1e295

/* The cells after the count. */
enum
{
	VALUE_CELL = COUNT_CELL + 1,
	DISPLAY_SCALE_CELL,
	SIGN_CELL,
	MAGNITUDE_CELL
};

void
gpuq6_add_cell(Aggregation *aggregation, int number, CellKind kind, IrRef input)
{
	aggregation->output->cells[number] =
		gpuq6_ir_accumulate(aggregation->program, aggregation->pipeline, kind, input);
}

/* A numeric sum displays with the greatest scale among the rows that count. */
void
gpuq6_add_display_scale(Aggregation *aggregation, int number)
{
	IrRef ref = aggregation->inputs[0].display_scale;

	if (ref != IR_NONE)
		gpuq6_add_cell(aggregation, number, CELL_MAX,
					   gpuq6_ir_when(aggregation->program, ref, aggregation->counts));
}

int128_t
gpuq6_cell_value(const Output *output, const ResultGroup *group, int number)
{
	return wide_value(group->cells[output->cells[number]].value);
}

int
gpuq6_group_display_scale(const Output *output, const ResultGroup *group, int number)
{
	return output->cells[number] == NO_CELL
			   ? output->input.scale
			   : (int) gpuq6_cell_value(output, group, number);
}

int64
gpuq6_group_count(const Output *output, const ResultGroup *group)
{
	return (int64) gpuq6_cell_value(output, group, COUNT_CELL);
}

/* In the pipeline that reads the result: a cell, or NULL if no row counted. */
static IrRef
counted_ref(Program *program, const Output *output, int number)
{
	IrRef ref = gpuq6_cell_ref(program, output->cells[number]);

	return gpuq6_ir_when(program, ref,
						 gpuq6_cell_ref(program, output->cells[COUNT_CELL]));
}

static bool
finish_count(const Output *output, const ResultGroup *group, NullableDatum *result)
{
	*result = (NullableDatum){Int64GetDatum(gpuq6_group_count(output, group))};
	return true;
}

static Value
count_of_group(Program *program, const Output *output)
{
	return gpuq6_value(output->type,
					   gpuq6_cell_ref(program, output->cells[COUNT_CELL]));
}

static bool
lower_count(Aggregation *aggregation)
{
	aggregation->output->finish = finish_count;
	aggregation->output->lower = count_of_group;
	return true;
}

static Datum
numeric_total(const Output *output, const ResultGroup *group)
{
	return gpuq6_scaled_numeric(
		group->cells[output->cells[VALUE_CELL]], output->input.scale,
		gpuq6_group_display_scale(output, group, DISPLAY_SCALE_CELL));
}

static bool
finish_sum(const Output *output, const ResultGroup *group, NullableDatum *result)
{
	int128_t value = gpuq6_cell_value(output, group, VALUE_CELL);

	result->isnull = gpuq6_group_count(output, group) == 0;
	if (output->cells[SIGN_CELL] != NO_CELL &&
		gpuq6_cell_value(output, group, SIGN_CELL) == 0)
		value = float8_key(-0.0);
	if (!result->isnull)
		result->value = output->type->class == CLASS_NUMERIC
							? numeric_total(output, group)
							: gpuq6_output_datum(output, value, 0);
	if (output->cells[MAGNITUDE_CELL] != NO_CELL)
		value = gpuq6_cell_value(output, group, MAGNITUDE_CELL);
	return output->type->class == CLASS_NUMERIC || value == (int64) value;
}

/* Unlike a float sum, a float average starts from plus zero. */
static bool
finish_avg(const Output *output, const ResultGroup *group, NullableDatum *result)
{
	int64 count = gpuq6_group_count(output, group);

	result->isnull = count == 0;
	if (result->isnull)
		return true;
	if (output->type->class == CLASS_FLOAT)
		result->value =
			Float8GetDatum((0.0 + cell_float(group->cells[output->cells[VALUE_CELL]])) /
						   (double) count);
	else
		result->value = DirectFunctionCall2(numeric_div, numeric_total(output, group),
											NumericGetDatum(int64_to_numeric(count)));
	return true;
}

static Value
sum_of_group(Program *program, const Output *output)
{
	Value sum = gpuq6_value(output->type, counted_ref(program, output, VALUE_CELL));

	if (output->cells[SIGN_CELL] != NO_CELL)
		sum.ref = gpuq6_ir3(program, IR_CHOOSE, sum.ref,
							gpuq6_ir_by(program, IR_LESSER, sum.ref, float8_key(-0.0)),
							gpuq6_cell_ref(program, output->cells[SIGN_CELL]));
	if (output->type->class == CLASS_FLOAT)
		return gpuq6_float_value(program, output->type,
								 gpuq6_ir_unary(program, IR_FLOAT8_FROM_KEY, sum.ref));
	if (output->type->class != CLASS_NUMERIC)
		return gpuq6_checked_value(program, output->type, sum.ref);
	sum.scale = output->input.scale;
	if (output->cells[DISPLAY_SCALE_CELL] != NO_CELL)
		sum.display_scale = counted_ref(program, output, DISPLAY_SCALE_CELL);
	return sum;
}

static Value
avg_of_group(Program *program, const Output *output)
{
	Value sum = sum_of_group(program, output);
	Value count = count_of_group(program, output);

	if (output->type->class == CLASS_NUMERIC)
		return gpuq6_numeric_arithmetic(program, IR_DIV, &sum, &count);
	return gpuq6_value(output->type,
					   gpuq6_ir(program, IR_FLOAT_DIV, sum.ref,
								gpuq6_ir_unary(program, IR_FLOAT_FROM_INT, count.ref)));
}

/*
 * A group's cell starts from plus zero, so another tells whether all were minus
 * zero.
 */
static void
lower_float_total(Aggregation *aggregation, bool is_avg)
{
	Program *program = aggregation->program;
	IrRef	 ref = aggregation->inputs[0].ref;
	double	 limit = is_avg										   ? FLOAT_SQUARE_LIMIT
					 : aggregation->output->type->oid == FLOAT4OID ? FLOAT4_SUM_LIMIT
																   : FLOAT8_SUM_LIMIT;

	gpuq6_add_cell(
		aggregation, VALUE_CELL, CELL_FLOAT_SUM,
		gpuq6_ir(program, IR_FLOAT_CHECK, ref, gpuq6_ir_float(program, limit)));
	if (is_avg || !aggregation->is_grouped)
		return;
	ref = gpuq6_ir_by(program, IR_EQ, gpuq6_ir_unary(program, IR_FLOAT_KEY, ref),
					  float8_key(-0.0));
	gpuq6_add_cell(aggregation, SIGN_CELL, CELL_OR,
				   gpuq6_ir_unary(program, IR_NOT, ref));
}

static bool
is_of_spans(const Output *output)
{
	return output->type->oid == INTERVALOID && output->input.type->oid == INT8OID;
}

static bool
lower_total(Aggregation *aggregation)
{
	Output *output = aggregation->output;
	bool	is_avg = output->variety;

	if (is_of_spans(output))
		return gpuq6_lower_span_total(aggregation);
	output->finish = is_avg ? finish_avg : finish_sum;
	output->lower = is_avg ? avg_of_group : sum_of_group;
	if (output->type->class == CLASS_FLOAT)
		lower_float_total(aggregation, is_avg);
	else
		gpuq6_add_cell(aggregation, VALUE_CELL, CELL_SUM, output->input.ref);
	gpuq6_add_display_scale(aggregation, DISPLAY_SCALE_CELL);

	/* Money can overflow on the way to a small sum. */
	if (output->type->class == CLASS_MONEY)
		gpuq6_add_cell(aggregation, MAGNITUDE_CELL, CELL_SUM,
					   gpuq6_lower_abs(aggregation->program, &output->input).ref);
	return output->type->class != CLASS_CODED;
}

static bool
finish_extreme(const Output *output, const ResultGroup *group, NullableDatum *result)
{
	int128_t value = gpuq6_cell_value(output, group, VALUE_CELL);

	result->isnull = gpuq6_group_count(output, group) == 0;
	if (result->isnull)
		return true;
	if (is_of_spans(output))
		result->value = gpuq6_span_interval((int64) value);
	else if (output->input.display_scale != IR_NONE)
		result->value = gpuq6_tagged_datum(output, value);
	else
		result->value = gpuq6_output_datum(
			output, output->codes != NULL ? output->codes[value] : value,
			output->input.scale);
	return true;
}

static Value
extreme_of_group(Program *program, const Output *output)
{
	Value value = gpuq6_value(output->type, counted_ref(program, output, VALUE_CELL));

	value.scale = output->input.scale;
	if (output->type->class == CLASS_FLOAT)
		value.ref = gpuq6_ir_unary(program, IR_FLOAT8_FROM_KEY, value.ref);
	return output->input.display_scale == IR_NONE ? value
												  : gpuq6_untagged(program, value);
}

static bool
lower_extreme(Aggregation *aggregation)
{
	Program		*program = aggregation->program;
	Output		*output = aggregation->output;
	const Value *input = &aggregation->inputs[0];
	IrRef		 ref = input->ref;

	output->finish = finish_extreme;
	output->lower = output->type->class != CLASS_CODED ? extreme_of_group : NULL;
	if (input->type->class == CLASS_CODED)
	{
		Order order = gpuq6_order(program, input, aggregation->collation, MAX_VALUES);

		ref = order.place;
		output->codes = order.codes;
	}
	else if (input->type->class == CLASS_FLOAT)
		ref = gpuq6_ir_unary(program, IR_FLOAT_KEY, ref);
	else if (input->display_scale != IR_NONE)
		ref = gpuq6_tagged_ref(program, input);
	gpuq6_add_cell(aggregation, VALUE_CELL, output->variety, ref);
	return input->type->class != CLASS_OTHER;
}

static bool
finish_bits(const Output *output, const ResultGroup *group, NullableDatum *result)
{
	int64 bits = (int64) gpuq6_cell_value(output, group, VALUE_CELL);

	*result = (NullableDatum){Int64GetDatum(output->variety ? ~bits : bits),
							  gpuq6_group_count(output, group) == 0};
	return true;
}

/* The AND of bits is the complement of the OR of their complements. */
static bool
lower_bits(Aggregation *aggregation)
{
	Program *program = aggregation->program;
	IrRef	 ref = aggregation->inputs[0].ref;

	aggregation->output->finish = finish_bits;
	if (aggregation->output->variety)
		ref = gpuq6_ir(program, IR_SUB, gpuq6_ir_const(program, -1), ref);
	gpuq6_add_cell(aggregation, VALUE_CELL, CELL_OR, ref);
	return aggregation->output->type->class == CLASS_INTEGER;
}

/* clang-format off */
static const Aggregate aggregates[] = {
	{"count", lower_count}, {"regr_count", lower_count},
	{"sum", lower_total, false}, {"avg", lower_total, true},
	{"min", lower_extreme, CELL_MIN}, {"max", lower_extreme, CELL_MAX},
	{"bool_and", lower_extreme, CELL_MIN}, {"every", lower_extreme, CELL_MIN},
	{"bool_or", lower_extreme, CELL_MAX},
	{"bit_and", lower_bits, true}, {"bit_or", lower_bits, false},
#define STATISTIC(name, kind) {name, gpuq6_lower_statistic, kind}
	STATISTIC("var_pop", VAR_POP), STATISTIC("var_samp", VAR_SAMP),
	STATISTIC("variance", VAR_SAMP), STATISTIC("stddev_pop", STDDEV_POP),
	STATISTIC("stddev_samp", STDDEV_SAMP), STATISTIC("stddev", STDDEV_SAMP),
	STATISTIC("covar_pop", COVAR_POP), STATISTIC("covar_samp", COVAR_SAMP),
	STATISTIC("corr", CORR), STATISTIC("regr_r2", REGR_R2),
	STATISTIC("regr_avgx", REGR_AVGX), STATISTIC("regr_avgy", REGR_AVGY),
	STATISTIC("regr_sxx", REGR_SXX), STATISTIC("regr_syy", REGR_SYY),
	STATISTIC("regr_sxy", REGR_SXY), STATISTIC("regr_slope", REGR_SLOPE),
	STATISTIC("regr_intercept", REGR_INTERCEPT),
};
/* clang-format on */

static void
refuse_aggregate(Program *program, const Aggref *aggref)
{
	gpuq6_refuse_construct(
		program, psprintf("aggregate %s", format_procedure(aggref->aggfnoid)));
}

/* NULL after a refusal. */
const Aggregate *
gpuq6_find_aggregate(Program *program, const Aggref *aggref)
{
	const char *name = get_func_name(aggref->aggfnoid);

	for (size_t i = 0;
		 aggref->aggfnoid < FirstGenbkiObjectId && i < lengthof(aggregates); i++)
	{
		if (strcmp(name, aggregates[i].name) != 0)
			continue;
		if (aggref->aggorder == NIL)
			return &aggregates[i];
		gpuq6_refuse_construct(program, "ORDER BY in an aggregate");
	}
	refuse_aggregate(program, aggref);
	return NULL;
}

/* Whether it has DISTINCT, and that makes a difference. */
bool
gpuq6_needs_distinct(const Aggregate *aggregate, const Aggref *aggref)
{
	return aggref->aggdistinct != NIL && aggregate->lower != lower_extreme &&
		   aggregate->lower != lower_bits;
}

/* Whether all that matters of an input is whether it is NULL. */
bool
gpuq6_only_counts(const Aggregate *aggregate)
{
	return aggregate->lower == lower_count;
}

/* The caller has filled in all but the output and "counts". */
void
gpuq6_lower_aggregate(Aggregation *aggregation, const Aggregate *aggregate,
					  const Aggref *aggref)
{
	Program *program = aggregation->program;
	Value	*inputs = aggregation->inputs;

	aggregation->counts = gpuq6_ir_not_null(program, inputs[0].ref);
	if (aggregation->ninputs == 2)
	{
		aggregation->counts = gpuq6_ir(program, IR_ADD, aggregation->counts,
									   gpuq6_ir_not_null(program, inputs[1].ref));
		aggregation->counts = gpuq6_ir_by(program, IR_EQ, aggregation->counts, 2);
		inputs[0].ref = gpuq6_ir_when(program, inputs[0].ref, aggregation->counts);
		inputs[1].ref = gpuq6_ir_when(program, inputs[1].ref, aggregation->counts);
	}

	aggregation->output = gpuq6_add_output(program, gpuq6_type_info(aggref->aggtype));
	aggregation->output->input = inputs[0];
	aggregation->output->variety = aggregate->variety;
	gpuq6_add_cell(aggregation, COUNT_CELL, CELL_SUM, aggregation->counts);
	if (program->refusal == NULL && !aggregate->lower(aggregation))
		refuse_aggregate(program, aggref);
}
