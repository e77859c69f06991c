/*
 * aggregates.c
 *	  SQL's aggregates: the cells that each needs, and its value from those.
 *
 * Every aggregate counts its inputs, which is how it knows to be NULL.  Averages
 * are divided by PostgreSQL's own functions, as its final functions do.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/regproc.h"

#include "pg/aggregates.h"
#include "pg/decimal.h"
#include "pg/lower.h"

/*
 * Whether PostgreSQL's float sum overflows can depend on the order of the rows.
 * With no input above these limits it cannot, in the largest possible table.  An
 * average also sums squares.
 */
#define FLOAT4_SUM_LIMIT 1e25
#define FLOAT8_SUM_LIMIT 1e295
#define FLOAT_AVG_LIMIT 1e140

/* min and max carry a display scale as the low byte of the value. */
#define SCALE_TAG_BITS 8

#define NO_CELL (-1)

typedef struct Output Output;

typedef struct Aggregate
{
	const char *name;

	/* Adds the cells beyond the count.  "ref" is the input, after FILTER. */
	void (*lower)(Program *program, const Value *input, IrRef ref, Output *output);

	/* For a count above zero.  False if the result would be out of range. */
	bool (*finish)(const Output *output, const Cell *cells, Datum *result);
} Aggregate;

struct Output
{
	const Aggregate *aggregate;
	const TypeInfo	*type;	 /* of the result */
	IrRef			 counts; /* whether a row counts */
	int				 count_cell;
	int				 value_cell;
	int				 display_scale_cell;
	int				 scale;
	bool			 tagged;
};

static int64
count_of(const Output *output, const Cell *cells)
{
	return (int64) cells[output->count_cell].value.low;
}

static void
lower_count(Program *program, const Value *input, IrRef ref, Output *output)
{
}

static bool
finish_count(const Output *output, const Cell *cells, Datum *result)
{
	*result = Int64GetDatum(count_of(output, cells));
	return true;
}

/* A numeric sum displays with the greatest scale among the rows that count. */
static void
lower_total(Program *program, const Value *input, IrRef ref, double float_limit,
			Output *output)
{
	if (input->type->class == CLASS_FLOAT)
	{
		ref = gpuq6_ir(program, IR_FLOAT_CHECK, ref,
					   gpuq6_ir_float(program, float_limit));
		output->value_cell = gpuq6_ir_accumulate(program, CELL_FLOAT_SUM, ref);
		return;
	}
	output->value_cell = gpuq6_ir_accumulate(program, CELL_SUM, ref);
	if (input->display_scale != IR_NONE)
		output->display_scale_cell = gpuq6_ir_accumulate(
			program, CELL_MAX,
			gpuq6_ir(program, IR_WHEN, input->display_scale, output->counts));
}

static Datum
numeric_total(const Output *output, const Cell *cells)
{
	int display_scale = output->display_scale_cell == NO_CELL
							? output->scale
							: (int) cells[output->display_scale_cell].value.low;

	return gpuq6_scaled_numeric(cells[output->value_cell], output->scale,
								display_scale);
}

static Datum
float_datum(const TypeInfo *type, double value)
{
	return type->oid == FLOAT4OID ? Float4GetDatum((float4) value)
								  : Float8GetDatum(value);
}

static void
lower_sum(Program *program, const Value *input, IrRef ref, Output *output)
{
	lower_total(program, input, ref,
				output->type->oid == FLOAT4OID ? FLOAT4_SUM_LIMIT : FLOAT8_SUM_LIMIT,
				output);
}

static bool
finish_sum(const Output *output, const Cell *cells, Datum *result)
{
	Cell	 sum = cells[output->value_cell];
	int128_t value = wide_value(sum.value);

	if (output->type->class == CLASS_FLOAT)
		*result = float_datum(output->type, cell_float(sum));
	else if (output->type->class == CLASS_NUMERIC)
		*result = numeric_total(output, cells);
	else if (value == (int64) value)
		*result = Int64GetDatum((int64) value);
	else
		return false;
	return true;
}

static void
lower_avg(Program *program, const Value *input, IrRef ref, Output *output)
{
	lower_total(program, input, ref, FLOAT_AVG_LIMIT, output);
}

/* Unlike a float sum, a float average starts from plus zero. */
static bool
finish_avg(const Output *output, const Cell *cells, Datum *result)
{
	int64 count = count_of(output, cells);

	if (output->type->class == CLASS_FLOAT)
		*result = Float8GetDatum((0.0 + cell_float(cells[output->value_cell])) /
								 (double) count);
	else
		*result = DirectFunctionCall2(numeric_div, numeric_total(output, cells),
									  NumericGetDatum(int64_to_numeric(count)));
	return true;
}

static void
lower_extreme(Program *program, const Value *input, IrRef ref, CellKind kind,
			  Output *output)
{
	if (input->type->class == CLASS_FLOAT)
		ref = gpuq6_ir_unary(program, IR_FLOAT_KEY, ref);
	output->tagged = input->display_scale != IR_NONE;
	if (output->tagged)
	{
		ref = gpuq6_ir(program, IR_MUL, ref,
					   gpuq6_ir_const(program, 1 << SCALE_TAG_BITS));
		ref = gpuq6_ir(program, IR_ADD, ref, input->display_scale);
	}
	output->value_cell = gpuq6_ir_accumulate(program, kind, ref);
}

static void
lower_min(Program *program, const Value *input, IrRef ref, Output *output)
{
	lower_extreme(program, input, ref, CELL_MIN, output);
}

static void
lower_max(Program *program, const Value *input, IrRef ref, Output *output)
{
	lower_extreme(program, input, ref, CELL_MAX, output);
}

static bool
finish_extreme(const Output *output, const Cell *cells, Datum *result)
{
	int128_t value = wide_value(cells[output->value_cell].value);

	if (output->tagged)
		*result =
			gpuq6_scaled_numeric(cell_from_int(value >> SCALE_TAG_BITS), output->scale,
								 (int) (value & ((1 << SCALE_TAG_BITS) - 1)));
	else if (output->type->class == CLASS_NUMERIC)
		*result =
			gpuq6_scaled_numeric(cell_from_int(value), output->scale, output->scale);
	else if (output->type->class == CLASS_FLOAT)
		*result = float_datum(output->type, float8_from_key((int64) value));
	else
		*result = Int64GetDatum((int64) value); /* the narrower types sign-extend */
	return true;
}

static const Aggregate aggregates[] = {
	{"count", lower_count, finish_count}, {"sum", lower_sum, finish_sum},
	{"avg", lower_avg, finish_avg},		  {"min", lower_min, finish_extreme},
	{"max", lower_max, finish_extreme},
};

/* Built-in aggregates of a supported type take one, except that count takes any. */
static const Aggregate *
find_aggregate(const Aggref *aggref)
{
	const char *name = get_func_name(aggref->aggfnoid);

	if (aggref->aggfnoid >= FirstGenbkiObjectId ||
		gpuq6_type_info(aggref->aggtype)->class == CLASS_OTHER)
		return NULL;
	for (size_t i = 0; i < lengthof(aggregates); i++)
	{
		if (strcmp(name, aggregates[i].name) == 0)
			return &aggregates[i];
	}
	return NULL;
}

static void
lower_aggregate(Program *program, const Aggref *aggref)
{
	Output *output = palloc(sizeof(Output));
	Value	input;
	IrRef	ref;

	*output = (Output){.aggregate = find_aggregate(aggref),
					   .type = gpuq6_type_info(aggref->aggtype),
					   .display_scale_cell = NO_CELL};
	if (output->aggregate == NULL)
	{
		gpuq6_refuse(program, psprintf("aggregate %s is not supported",
									   format_procedure(aggref->aggfnoid)));
		return;
	}
	if (aggref->aggdistinct != NIL || aggref->aggorder != NIL)
		gpuq6_refuse(program, "DISTINCT or ORDER BY in an aggregate is not supported");

	if (aggref->aggstar)
		input = gpuq6_value(output->type, gpuq6_ir_const(program, true));
	else
		input =
			gpuq6_lower_expr(program, linitial_node(TargetEntry, aggref->args)->expr);
	ref = gpuq6_ref(program, &input);
	if (aggref->aggfilter != NULL)
		ref = gpuq6_ir(program, IR_WHEN, ref,
					   gpuq6_lower_condition(program, aggref->aggfilter));

	output->scale = input.scale;
	output->counts =
		gpuq6_ir_unary(program, IR_NOT, gpuq6_ir_unary(program, IR_IS_NULL, ref));
	output->count_cell = gpuq6_ir_accumulate(program, CELL_SUM, output->counts);
	output->aggregate->lower(program, &input, ref, output);
	program->outputs = lappend(program->outputs, output);
}

/* Builds the whole program.  If that fails, program->refusal says why. */
bool
gpuq6_lower_query(Program *program, const Offload *offload)
{
	ListCell *cell;

	gpuq6_lower_quals(program, offload->quals, offload->promotable);
	foreach(cell, offload->aggrefs)
		lower_aggregate(program, lfirst_node(Aggref, cell));
	return program->refusal == NULL;
}

/* False if a result is out of range, which the stock plan has to judge. */
bool
gpuq6_finish_aggregates(const Program *program, const Cell *cells, Datum *values,
						bool *isnull)
{
	ListCell *cell;

	foreach(cell, program->outputs)
	{
		const Output *output = lfirst(cell);
		int			  i = foreach_current_index(cell);

		isnull[i] =
			count_of(output, cells) == 0 && output->aggregate->finish != finish_count;
		if (!isnull[i] && !output->aggregate->finish(output, cells, &values[i]))
			return false;
	}
	return true;
}
