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

#include "pg/decimal.h"
#include "pg/operators.h"

/* Doubles hold every integer up to this, and every power of ten up to that. */
#define MAX_EXACT_INTEGER (INT64CONST(1) << 53)
#define MAX_EXACT_EXPONENT 22

/* Keeps far from the scales at which numeric.c rounds or complains. */
#define MAX_SCALE 200

static Value
integer_result(Program *program, const TypeInfo *type, IrRef exact)
{
	return gpuq6_value(type, gpuq6_ir_check(program, exact, type->min, type->max));
}

static Value
float_result(Program *program, const TypeInfo *type, IrRef wide)
{
	return gpuq6_value(type, type->oid == FLOAT4OID
								 ? gpuq6_ir_unary(program, IR_FLOAT_NARROW, wide)
								 : wide);
}

/* A product's scales add up; a sum has the greater one. */
static Value
numeric_arithmetic(Program *program, IrOp op, const Value *left, const Value *right)
{
	bool  product = op == IR_MUL;
	int	  scale = product ? left->scale + right->scale : Max(left->scale, right->scale);
	IrRef a = gpuq6_ref_at_scale(program, left, product ? left->scale : scale);
	IrRef b = gpuq6_ref_at_scale(program, right, product ? right->scale : scale);
	Value result = gpuq6_value(left->type, gpuq6_ir(program, op, a, b));

	if (scale > MAX_SCALE)
		return gpuq6_refuse_value(program, "a numeric value has too many digits");
	result.scale = scale;
	if (left->display_scale != IR_NONE || right->display_scale != IR_NONE)
	{
		a = gpuq6_display_scale_ref(program, left);
		b = gpuq6_display_scale_ref(program, right);
		result.display_scale = gpuq6_ir(program, product ? IR_ADD : IR_GREATER, a, b);
	}
	return result;
}

/* "op" is IR_ADD, IR_SUB or IR_MUL, and "type" that of the result. */
Value
gpuq6_lower_arithmetic(Program *program, IrOp op, const Value *left, const Value *right,
					   const TypeInfo *type)
{
	IrRef a;
	IrRef b;

	if (type->class == CLASS_NUMERIC)
		return numeric_arithmetic(program, op, left, right);

	a = gpuq6_finite_ref(program, left);
	b = gpuq6_finite_ref(program, right);
	if (type->class != CLASS_FLOAT)
		return integer_result(program, type, gpuq6_ir(program, op, a, b));

	op = op == IR_ADD ? IR_FLOAT_ADD : op == IR_SUB ? IR_FLOAT_SUB : IR_FLOAT_MUL;
	return float_result(program, type, gpuq6_ir(program, op, a, b));
}

Value
gpuq6_lower_negation(Program *program, const Value *value)
{
	Value zero = gpuq6_value(value->type, gpuq6_ir_const(program, 0));

	if (value->type->class == CLASS_FLOAT)
		return gpuq6_value(value->type,
						   gpuq6_ir_unary(program, IR_FLOAT_NEG, value->ref));
	return gpuq6_lower_arithmetic(program, IR_SUB, &zero, value, value->type);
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
	return float_result(program, type, ref);
}

/* Converts a value that is not an argument.  False if the cast is not supported. */
bool
gpuq6_lower_cast(Program *program, Value *value, const TypeInfo *type)
{
	TypeClass from = value->type->class;

	if ((from == CLASS_INTEGER || from == CLASS_BOOL) && type->class == CLASS_INTEGER)
		*value = integer_result(program, type, value->ref);
	else if (from == CLASS_INTEGER && type->class == CLASS_NUMERIC)
		*value = gpuq6_value(type, value->ref);
	else if ((from == CLASS_INTEGER && type->class == CLASS_FLOAT) ||
			 (from == CLASS_NUMERIC && type->oid == FLOAT8OID))
		*value = cast_to_float(program, value, type);
	else if (from == CLASS_FLOAT && type->class == CLASS_FLOAT)
		*value = float_result(program, type, value->ref);
	else if (value->type->oid == DATEOID && type->oid == TIMESTAMPOID)
	{
		IrRef day = gpuq6_ir_const(program, USECS_PER_DAY);

		*value =
			integer_result(program, type, gpuq6_ir(program, IR_MUL, value->ref, day));
	}
	else
		return false;
	return true;
}
