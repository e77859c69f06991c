/*
 * operators.c
 *	  SQL's arithmetic and casts, in terms of the IR.
 *
 * Each must fault wherever PostgreSQL would raise an error, and may also fault
 * where it could not give PostgreSQL's exact value.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "datatype/timestamp.h"
#include "utils/fmgrprotos.h"

#include "pg/decimal.h"
#include "pg/lower/datetime.h"
#include "pg/lower/numerics.h"
#include "pg/lower/operators.h"

/* Doubles hold every integer up to this, and every power of ten up to that. */
#define MAX_EXACT_INTEGER (INT64CONST(1) << 53)
#define MAX_EXACT_EXPONENT 22

static IrOp
float_op(IrOp op)
{
	return op == IR_ADD	  ? IR_FLOAT_ADD
		   : op == IR_SUB ? IR_FLOAT_SUB
		   : op == IR_MUL ? IR_FLOAT_MUL
						  : IR_FLOAT_DIV;
}

/* Whether arithmetic on it is that on its integer. */
static bool
is_count(const TypeInfo *type)
{
	return type->class == CLASS_INTEGER || type->class == CLASS_MONEY ||
		   type->oid == DATEOID;
}

static bool
lower_time_arithmetic(Program *program, IrOp op, const Value *left, const Value *right,
					  const TypeInfo *type, Value *result)
{
	if (left->type->oid == DATEOID && right->type->oid == TIMEOID && op == IR_ADD)
	{
		*result = *left;
		gpuq6_cast_time(program, result, type, SESSION_ZONE);
		*result = gpuq6_checked_value(
			program, type,
			gpuq6_ir(program, IR_ADD, result->ref, gpuq6_ref(program, right)));
	}
	else if (right->type->oid != INTERVALOID)
		return false;
	else if (right->is_null)
		*result = gpuq6_null_after(program, type, left);
	else if (right->argument != NULL)
		*result = gpuq6_add_interval(program, left, right, op == IR_ADD ? 1 : -1, type);
	return right->type->oid == TIMEOID || right->is_null || right->argument != NULL;
}

/*
 * "op" is IR_ADD, IR_SUB, IR_MUL, IR_DIV or IR_MOD, and "type" that of the result of a
 * built-in operator.  False if that is not supported.
 */
bool
gpuq6_lower_arithmetic(Program *program, IrOp op, const Value *left, const Value *right,
					   const TypeInfo *type, Value *result)
{
	bool of_one_class =
		left->type->class == type->class && right->type->class == type->class;
	bool  of_counts = is_count(left->type) && is_count(right->type) && is_count(type);
	IrRef a;
	IrRef b;

	if (of_one_class && type->class == CLASS_NUMERIC)
	{
		*result = gpuq6_numeric_arithmetic(program, op, left, right);
		return true;
	}
	if (!of_counts && (!of_one_class || type->class != CLASS_FLOAT))
		return (type->class == CLASS_TIME || type->class == CLASS_TIME_OF_DAY) &&
			   lower_time_arithmetic(program, op, left, right, type, result);

	a = gpuq6_finite_ref(program, left);
	b = gpuq6_finite_ref(program, right);
	*result =
		of_counts
			? gpuq6_checked_value(program, type, gpuq6_ir(program, op, a, b))
			: gpuq6_float_value(program, type, gpuq6_ir(program, float_op(op), a, b));
	return true;
}

/* The same kind of value, for an exact result. */
static Value
with_ref(Program *program, const Value *value, IrRef ref)
{
	Value result = *value;

	result.ref = ref;
	result.stored_key = IR_NONE;
	return value->type->class == CLASS_INTEGER
			   ? gpuq6_checked_value(program, value->type, ref)
			   : result;
}

/* These two are for numbers that are no arguments. */
Value
gpuq6_lower_negation(Program *program, const Value *value)
{
	if (value->type->class == CLASS_FLOAT)
		return with_ref(program, value,
						gpuq6_ir_unary(program, IR_FLOAT_NEG, value->ref));
	return with_ref(program, value, gpuq6_ir_by(program, IR_MUL, value->ref, -1));
}

Value
gpuq6_lower_abs(Program *program, const Value *value)
{
	if (value->type->class == CLASS_FLOAT)
		return with_ref(program, value,
						gpuq6_ir_unary(program, IR_FLOAT_ABS, value->ref));
	return with_ref(program, value,
					gpuq6_ir(program, IR_GREATER, value->ref,
							 gpuq6_ir_by(program, IR_MUL, value->ref, -1)));
}

/* One rounding, as PostgreSQL has: all steps before the last are exact. */
static Value
cast_to_float(Program *program, const Value *value, const TypeInfo *type)
{
	IrRef ref = value->ref;

	if (value->scale > MAX_EXACT_EXPONENT)
		return gpuq6_refuse_value(program,
								  "a numeric value has too many digits for a float");
	if (value->scale > 0 || type->oid == FLOAT4OID)
		ref = gpuq6_ir_check(program, ref, -MAX_EXACT_INTEGER, MAX_EXACT_INTEGER);
	else
		ref = gpuq6_ir_check(program, ref, PG_INT64_MIN, PG_INT64_MAX);

	ref = gpuq6_ir_unary(program, IR_FLOAT_FROM_INT, ref);
	if (value->scale > 0)
		ref = gpuq6_ir(
			program, IR_FLOAT_DIV, ref,
			gpuq6_ir_float(program, (double) gpuq6_power_of_ten(value->scale)));
	return gpuq6_float_value(program, type, ref);
}

/* It depends on lc_monetary. */
static int
money_scale(void)
{
	return gpuq6_display_scale(DirectFunctionCall1(cash_numeric, Int64GetDatum(1)));
}

static bool
cast_to_integer(Program *program, Value *value, const TypeInfo *type)
{
	IrRef ref = value->ref;

	if (value->type->class == CLASS_NUMERIC)
		ref = gpuq6_round_numeric(program, value, ROUND_NEAREST, 0).ref;
	else if (value->type->class == CLASS_FLOAT)
		ref = gpuq6_ir_unary(program, IR_FLOAT_TO_INT,
							 gpuq6_ir_unary(program, IR_FLOAT_ROUND, ref));
	else if (value->type->class != CLASS_INTEGER && value->type->class != CLASS_BOOL)
		return false;
	*value = gpuq6_checked_value(program, type, ref);
	return true;
}

/* Converts a value that is not an argument.  False if the cast is not supported. */
bool
gpuq6_lower_cast(Program *program, Value *value, const TypeInfo *type)
{
	TypeClass from = value->type->class;

	if (type->class == CLASS_INTEGER)
		return cast_to_integer(program, value, type);
	if ((from == CLASS_INTEGER || from == CLASS_MONEY) && type->class == CLASS_NUMERIC)
	{
		*value = gpuq6_value(type, value->ref);
		value->scale = from == CLASS_MONEY ? money_scale() : 0;
	}
	else if (from == CLASS_INTEGER && type->class == CLASS_BOOL)
		*value = gpuq6_value(
			type, gpuq6_ir_unary(program, IR_NOT,
								 gpuq6_ir_by(program, IR_EQ, value->ref, 0)));
	else if ((from == CLASS_INTEGER && type->class == CLASS_FLOAT) ||
			 (from == CLASS_NUMERIC && type->oid == FLOAT8OID))
		*value = cast_to_float(program, value, type);
	else if (from == CLASS_FLOAT && type->class == CLASS_FLOAT)
		*value = gpuq6_float_value(program, type, value->ref);
	else
		return gpuq6_cast_time(program, value, type, SESSION_ZONE);
	return true;
}
