/*
 * width_bucket.c
 *	  The bucket of a histogram.
 *
 * How PostgreSQL rounds at the edges differs between its versions, but in each the bucket
 * never falls as the value rises.  So we have it find where each bucket starts, by
 * bisection, and the device searches those starts.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/fmgrprotos.h"

#include "pg/decimal.h"
#include "pg/lower/compare.h"
#include "pg/lower/width_bucket.h"

#define MAX_BUCKETS 1000

/* Within these, PostgreSQL raises no error for a value between the bounds. */
#define MAX_FLOAT_BOUND 1e100
#define MAX_BOUND_SCALE 100

/* Beyond this, how PostgreSQL 15 rounds depends on how a numeric is displayed. */
#define MAX_OPERAND_SCALE 12

enum
{
	OPERAND,
	LOW,
	HIGH,
	COUNT
};

/* "sortable" is the operand's integer: a key, or a scaled numeric. */
static int
bucket_of(const Value *args, int64 sortable)
{
	int	 scale = args[OPERAND].scale;
	bool is_float = args[OPERAND].type->class == CLASS_FLOAT;

	return DatumGetInt32(DirectFunctionCall4(
		is_float ? width_bucket_float8 : width_bucket_numeric,
		is_float ? Float8GetDatum(float8_from_key(sortable))
				 : gpuq6_scaled_numeric(cell_from_int(sortable), scale, scale),
		args[LOW].argument->value, args[HIGH].argument->value,
		args[COUNT].argument->value));
}

/* The first integer of the bucket or a later one: above "below", at most "above". */
static int64
find_start(const Value *args, int bucket, int64 below, int64 above)
{
	CHECK_FOR_INTERRUPTS();
	while ((uint64) above - (uint64) below > 1)
	{
		int64 middle = below + (int64) (((uint64) above - (uint64) below) / 2);

		if (bucket_of(args, middle) >= bucket)
			above = middle;
		else
			below = middle;
	}
	return above;
}

/* Finds an integer below the low bound, and one that is not below the high one. */
static bool
find_ends(const Value *args, int64 *below, int64 *above)
{
	Range places[2];

	for (int i = 0; i < 2; i++)
	{
		const Value *bound = &args[LOW + i];

		if (!gpuq6_place_argument(&args[OPERAND], bound, &places[i]) ||
			!range_within((Range){places[i].min, places[i].min},
						  (Range){PG_INT64_MIN + 2, PG_INT64_MAX - 2}) ||
			(bound->type->class == CLASS_FLOAT
				 ? !(fabs(gpuq6_argument_float(bound)) < MAX_FLOAT_BOUND)
				 : bound->scale > MAX_BOUND_SCALE))
			return false;
	}
	*below = (int64) places[0].min - 1;
	*above = (int64) places[1].min;
	return places[0].min < places[1].min && args[OPERAND].scale <= MAX_OPERAND_SCALE;
}

static IrRef
search_starts(Program *program, const Value *args, int64 below, int64 above)
{
	int			 nstarts = (int) gpuq6_argument_integer(&args[COUNT]) + 1;
	int64		*starts = palloc0((nstarts + 1) * sizeof(int64));
	ProgramArray array = {.header = {SUMMARY_EMPTY, sizeof(int64), nstarts},
						  .elements = starts};
	IrRef		 ref = gpuq6_sortable_ref(program, &args[OPERAND], args[OPERAND].scale);

	for (int i = 0; i < nstarts && !program->is_trial; i++)
		starts[i] = find_start(args, i + 1, i > 0 ? starts[i - 1] - 1 : below, above);

	/* NaN is an error, and has the greatest key. */
	if (args[OPERAND].type->class == CLASS_FLOAT)
		ref = gpuq6_ir_check(program, ref, PG_INT64_MIN, float8_key(INFINITY));
	ref = gpuq6_ir(program, IR_GREATER, ref, gpuq6_ir_arg(program, below, 64));
	ref = gpuq6_ir(program, IR_LESSER, ref, gpuq6_ir_arg(program, above, 64));
	return gpuq6_ir(program, IR_SEARCH,
					gpuq6_ir_array(program, IR_BOUNDS, IR_NONE, &array), ref);
}

/* All but the first are arguments. */
Value
gpuq6_width_bucket(Program *program, const Value args[4])
{
	const TypeInfo *type = gpuq6_type_info(INT4OID);
	int64			below;
	int64			above;

	if (program->refusal != NULL || args[LOW].is_null || args[HIGH].is_null ||
		args[COUNT].is_null)
		return gpuq6_null_after(program, type, &args[OPERAND]);
	if (gpuq6_argument_integer(&args[COUNT]) < 1 ||
		gpuq6_argument_integer(&args[COUNT]) > MAX_BUCKETS ||
		!find_ends(args, &below, &above))
		return gpuq6_refuse_value(program,
								  psprintf("width_bucket needs rising bounds of an "
										   "ordinary size, and 1 to %d buckets",
										   MAX_BUCKETS));
	return gpuq6_value(type, search_starts(program, args, below, above));
}
