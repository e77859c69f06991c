/*
 * compare.c
 *	  SQL's comparisons, in terms of the IR.
 *
 * To compare with an argument, the backend translates the argument into the
 * other side's own representation, whatever its type, scale or time zone.  The
 * kernel then compares two integers, its shape is the same for every literal,
 * and the engine can skip segments by their ranges.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "fmgr.h"
#include "pgtime.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/timestamp.h"

#include "pg/decimal.h"
#include "pg/lower/compare.h"
#include "pg/lower/datetime.h"
#include "pg/lower/text.h"

/*
 * Where an argument lies among the integers of the other side: "min" is the first
 * that is not below it, and "max" the last that is not above it.  If none equals
 * it, the range is empty.
 */
typedef Range Place;

static Comparison
commute(Comparison comparison)
{
	return (comparison & CMP_EQ) | (comparison & CMP_LT ? CMP_GT : 0) |
		   (comparison & CMP_GT ? CMP_LT : 0);
}

static IrRef
compare_refs(Program *program, Comparison comparison, IrRef a, IrRef b)
{
	switch (comparison)
	{
		case CMP_LT:
			return gpuq6_ir(program, IR_LT, a, b);
		case CMP_LE:
			return gpuq6_ir(program, IR_LE, a, b);
		case CMP_EQ:
			return gpuq6_ir(program, IR_EQ, a, b);
		case CMP_NE:
			return gpuq6_ir_unary(program, IR_NOT, gpuq6_ir(program, IR_EQ, a, b));
		default:
			return compare_refs(program, commute(comparison), b, a);
	}
}

static IrRef
compare_with_place(Program *program, Comparison comparison, IrRef ref, Place place,
				   int bits)
{
	int128_t limit =
		comparison == CMP_LT || comparison == CMP_GE ? place.min : place.max;

	if ((comparison == CMP_EQ || comparison == CMP_NE) && range_is_empty(place))
		limit = VALUE_MAX + 1;
	return compare_refs(program, comparison, ref, gpuq6_ir_arg(program, limit, bits));
}

/* Equality is a range of keys here, for the sake of zero. */
static IrRef
compare_key_with_place(Program *program, Comparison comparison, IrRef key, Place place,
					   int bits)
{
	IrRef above;
	IrRef within;

	if (comparison != CMP_EQ && comparison != CMP_NE)
		return compare_with_place(program, comparison, key, place, bits);
	above = compare_with_place(program, CMP_GE, key, place, bits);
	within = gpuq6_ir(program, IR_AND, above,
					  compare_with_place(program, CMP_LE, key, place, bits));
	return comparison == CMP_EQ ? within : gpuq6_ir_unary(program, IR_NOT, within);
}

static Place
numeric_place(Datum numeric, int scale)
{
	Scaled scaled =
		gpuq6_numeric_scaled(PointerGetDatum(PG_DETOAST_DATUM_PACKED(numeric)), scale);

	if (!scaled.fits)
		scaled = (Scaled){.value = scaled.negative ? -VALUE_MAX : VALUE_MAX,
						  .negative = scaled.negative,
						  .inexact = true};
	return (Place){scaled.value + (scaled.inexact && !scaled.negative),
				   scaled.value - (scaled.inexact && scaled.negative)};
}

/* Among the keys of reals or of doubles.  Zero has two. */
static Place
float_place(double argument, bool among_reals)
{
	double nearest = among_reals ? (float) argument : argument;
	int64  key = among_reals ? float4_key((float) nearest) : float8_key(nearest);
	Place  place = nearest == 0 ? (Place){-1, 0} : (Place){key, key};

	if (nearest < argument)
		return (Place){place.max + 1, place.max};
	if (nearest > argument)
		return (Place){place.min, place.min - 1};
	return place;
}

/* Among the dates or the timestamps, of a timestamp. */
static Place
time_place(Timestamp time, const TypeInfo *type)
{
	int64 day = time / USECS_PER_DAY;
	int64 rest = time % USECS_PER_DAY;

	if (type->oid != DATEOID)
		return (Place){time, time};
	if (TIMESTAMP_NOT_FINITE(time))
	{
		day = TIMESTAMP_IS_NOBEGIN(time) ? DATEVAL_NOBEGIN : DATEVAL_NOEND;
		return (Place){day, day};
	}
	return (Place){day + (rest > 0), day - (rest < 0)};
}

/* The argument as a timestamp of "type"; one out of range is just short of infinity. */
static Timestamp
argument_timestamp(const Value *argument, const TypeInfo *type)
{
	int64 time = gpuq6_argument_integer(argument);
	bool  zoned = type->oid == TIMESTAMPTZOID;
	int	  overflow = 0;

	if (argument->type->oid == DATEOID && zoned)
		time = date2timestamptz_opt_overflow((DateADT) time, &overflow);
	else if (argument->type->oid == DATEOID)
		time = date2timestamp_opt_overflow((DateADT) time, &overflow);
	else if (argument->type->oid == TIMESTAMPOID && zoned)
		time = timestamp2timestamptz_opt_overflow(time, &overflow);
	return time - overflow;
}

static IrRef
compare_with_time(Program *program, Comparison comparison, const Value *value,
				  Timestamp time)
{
	return compare_with_place(program, comparison, value->ref,
							  time_place(time, value->type),
							  gpuq6_argument_bits(value->type));
}

/*
 * Compares a date or timestamp with a finite timestamptz.  PostgreSQL converts
 * the former, by the offset before a change of the clocks up to the local time
 * that they are changed to, and by the new offset from there on.  Only a change
 * within a day of the instant can matter, and like DetermineTimeZoneOffset() this
 * assumes that changes are two days apart.
 */
static IrRef
compare_local_with_instant(Program *program, Comparison comparison, const Value *value,
						   TimestampTz instant)
{
	pg_time_t now = timestamptz_to_time_t(instant);
	pg_time_t day_before = now - SECS_PER_DAY - 1;
	pg_time_t change;
	long	  old_offset;
	long	  new_offset;
	int		  is_dst;
	int		  found = pg_next_dst_boundary(&day_before, &old_offset, &is_dst, &change,
										   &new_offset, &is_dst, session_timezone);
	Timestamp turn;
	IrRef	  early;
	IrRef	  late;
	IrRef	  when;

	if (found < 0)
		return gpuq6_refuse(program, "a timestamp is outside the time zone's range");
	early = compare_with_time(program, comparison, value,
							  instant + old_offset * USECS_PER_SEC);
	if (found == 0 || change > now + SECS_PER_DAY + 1)
		return early;

	turn = time_t_to_timestamptz(change + new_offset);
	when = compare_with_time(program, CMP_LT, value, turn);
	early = gpuq6_ir(program, IR_AND, when, early);
	late = compare_with_time(program, comparison, value,
							 instant + new_offset * USECS_PER_SEC);
	when = compare_with_time(program, CMP_GE, value, turn);
	return gpuq6_ir(program, IR_OR, early, gpuq6_ir(program, IR_AND, when, late));
}

static IrRef
compare_with_float(Program *program, Comparison comparison, const Value *value,
				   double argument)
{
	bool  among_reals = value->stored_key != IR_NONE && value->type->oid == FLOAT4OID;
	IrRef key = value->stored_key != IR_NONE
					? value->stored_key
					: gpuq6_ir_unary(program, IR_FLOAT_KEY, value->ref);

	return compare_key_with_place(program, comparison, key,
								  float_place(argument, among_reals),
								  among_reals ? 32 : 64);
}

static IrRef
compare_with_argument(Program *program, Comparison comparison, const Value *value,
					  const Value *argument)
{
	const TypeInfo *type = value->type;
	Timestamp		time;

	if (type->class == CLASS_FLOAT)
		return compare_with_float(program, comparison, value,
								  gpuq6_argument_float(argument));
	if (type->class == CLASS_NUMERIC)
		return compare_with_place(
			program, comparison, value->ref,
			numeric_place(argument->argument->value, value->scale), 0);
	if (type->class != CLASS_TIME || type == argument->type)
		return compare_refs(program, comparison, value->ref,
							gpuq6_ref(program, argument));

	time = argument_timestamp(argument, type);
	if (argument->type->oid == TIMESTAMPTZOID && !TIMESTAMP_NOT_FINITE(time))
		return compare_local_with_instant(program, comparison, value, time);
	return compare_with_time(program, comparison, value, time);
}

/*
 * Where the argument lies among the value's sortable integers; false if not at one
 * place.
 */
bool
gpuq6_place_argument(const Value *value, const Value *argument, Range *place)
{
	TypeClass class = value->type->class;

	if (class != argument->type->class || class == CLASS_CODED ||
		class == CLASS_OTHER || (class == CLASS_TIME && value->type != argument->type))
		return false;
	if (class == CLASS_FLOAT)
		*place = float_place(gpuq6_argument_float(argument), false);
	else if (class == CLASS_NUMERIC)
		*place = numeric_place(argument->argument->value, value->scale);
	else
		*place =
			(Place){gpuq6_argument_integer(argument), gpuq6_argument_integer(argument)};
	return true;
}

/*
 * Integers that compare as two values of one class do, each in its own program.  Of a
 * date, a timestamp and a timestamptz, the earlier is converted to the later.
 */
static void
comparable_refs(Program *const programs[2], Value values[2], IrRef refs[2])
{
	int scale = Max(values[0].scale, values[1].scale);
	int earlier = values[0].type->oid >= values[1].type->oid;

	if (values[0].type->class == CLASS_TIME)
		gpuq6_cast_time(programs[earlier], &values[earlier], values[!earlier].type,
						SESSION_ZONE);
	for (int i = 0; i < 2; i++)
		refs[i] = gpuq6_sortable_ref(programs[i], &values[i], scale);
}

StaticAssertDecl(DATEOID < TIMESTAMPOID && TIMESTAMPOID < TIMESTAMPTZOID,
				 "comparable_refs() ranks types by OID");

/* As a built-in operator would. */
IrRef
gpuq6_compare(Program *program, Comparison comparison, const Value *left,
			  const Value *right, Oid collation)
{
	Value computed;
	IrRef refs[2];

	if (program->refusal != NULL)
		return 0;
	if (left->type->class != right->type->class || left->type->class == CLASS_OTHER)
		return gpuq6_refuse(program, psprintf("comparing %s with %s is not supported",
											  format_type_be(left->type->oid),
											  format_type_be(right->type->oid)));
	if (left->type->class == CLASS_CODED)
		return gpuq6_compare_coded(program, comparison, left, right, collation);
	if (left->is_null || right->is_null)
		return gpuq6_null_after(program, gpuq6_type_info(BOOLOID),
								left->is_null ? right : left)
			.ref;

	if (right->argument != NULL)
	{
		computed = gpuq6_computed(program, left);
		return compare_with_argument(program, comparison, &computed, right);
	}
	if (left->argument != NULL)
		return compare_with_argument(program, commute(comparison), right, left);
	comparable_refs((Program *[]){program, program}, (Value[]){*left, *right}, refs);
	return compare_refs(program, comparison, refs[0], refs[1]);
}

/*
 * For a join: integers that are equal if two computed values are, each in its own
 * program.  Says whether the converse holds of their low 64 bits.  If not, the values
 * also have to be compared, which refuses those that cannot be.
 */
bool
gpuq6_equality_keys(Program *const programs[2], Value values[2], IrRef refs[2])
{
	TypeClass class = values[0].type->class;

	if (programs[0]->refusal != NULL || programs[1]->refusal != NULL ||
		class != values[1].type->class || class == CLASS_OTHER)
		return false;
	if (class != CLASS_CODED)
		comparable_refs(programs, values, refs);
	for (int i = 0; class == CLASS_CODED && i < 2; i++)
		refs[i] = gpuq6_hash_coded(programs[i], &values[i]);
	return class != CLASS_CODED && class != CLASS_NUMERIC;
}
