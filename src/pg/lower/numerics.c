/*
 * numerics.c
 *	  SQL's arithmetic on numeric, in terms of the IR.
 *
 * A value is an integer at one scale for all rows.  The scale that it displays with may
 * be less, and may differ from row to row.
 */
#include "postgres.h"

#include "pg/decimal.h"
#include "pg/lower/numerics.h"

/* Keeps far from the scales at which numeric.c rounds or complains. */
#define MAX_SCALE 200

/* numeric.c gives a quotient at least so many significant digits. */
#define QUOTIENT_DIGITS 16

/* Beyond this scale, the dividends of real data exceed those digits. */
#define MAX_SHORT_QUOTIENT_SCALE 8

static IrRef
refuse_digits(Program *program)
{
	return gpuq6_refuse(program, "a numeric value has too many digits");
}

static IrRef
shift_left(Program *program, IrRef ref, int ndigits)
{
	if (ndigits >= DECIMAL_MAX_DIGITS)
		return refuse_digits(program);
	return ndigits <= 0
			   ? ref
			   : gpuq6_ir_by(program, IR_MUL, ref, gpuq6_power_of_ten(ndigits));
}

static IrRef
leading_ref(Program *program, IrRef ref, int scale)
{
	return gpuq6_ir_by(program, IR_LEADING_DIGIT, shift_left(program, ref, -scale & 3),
					   (scale + 3) / 4);
}

/* The scale of each quotient is chosen as in select_div_scale(). */
static Value
divide(Program *program, const Value *left, const Value *right)
{
	Value result = gpuq6_value(left->type, 0);
	IrRef a = gpuq6_ref(program, left);
	IrRef b = gpuq6_ref(program, right);
	IrRef scale = leading_ref(program, a, left->scale);
	IrRef shift;

	scale = gpuq6_ir(program, IR_SUB, scale, leading_ref(program, b, right->scale));
	scale = gpuq6_ir_by(program, IR_FLOOR_DIV, gpuq6_ir_by(program, IR_SUB, scale, 1),
						10000);
	scale = gpuq6_ir_by(program, IR_ADD, gpuq6_ir_by(program, IR_MUL, scale, -4),
						QUOTIENT_DIGITS);
	scale =
		gpuq6_ir(program, IR_GREATER, scale, gpuq6_display_scale_ref(program, left));
	scale =
		gpuq6_ir(program, IR_GREATER, scale, gpuq6_display_scale_ref(program, right));

	result.scale = Max(MAX_QUOTIENT_SCALE, Max(left->scale, right->scale));
	result.display_scale = gpuq6_ir_check(program, scale, 0, result.scale);

	/* Whichever side has too few digits gets more. */
	shift =
		gpuq6_ir_by(program, IR_ADD, result.display_scale, right->scale - left->scale);
	a = gpuq6_ir(program, IR_MUL, a,
				 gpuq6_ir_unary(program, IR_POWER_OF_TEN,
								gpuq6_ir_by(program, IR_GREATER, shift, 0)));
	shift =
		gpuq6_ir_by(program, IR_GREATER, gpuq6_ir_by(program, IR_MUL, shift, -1), 0);
	b = gpuq6_ir(program, IR_MUL, b, gpuq6_ir_unary(program, IR_POWER_OF_TEN, shift));
	a = gpuq6_ir(program, IR_ROUND_DIV, a, b);

	shift = gpuq6_ir(program, IR_SUB, gpuq6_ir_const(program, result.scale),
					 result.display_scale);
	result.ref =
		gpuq6_ir(program, IR_MUL, a, gpuq6_ir_unary(program, IR_POWER_OF_TEN, shift));
	return result;
}

/* A product's scales add up; a sum or remainder has the greater one. */
Value
gpuq6_numeric_arithmetic(Program *program, IrOp op, const Value *left,
						 const Value *right)
{
	bool  product = op == IR_MUL;
	int	  scale = product ? left->scale + right->scale : Max(left->scale, right->scale);
	Value result = gpuq6_value(left->type, 0);
	IrRef a;
	IrRef b;

	if (op == IR_DIV)
		return divide(program, left, right);
	a = gpuq6_ref_at_scale(program, left, product ? left->scale : scale);
	b = gpuq6_ref_at_scale(program, right, product ? right->scale : scale);
	result.ref =
		scale > MAX_SCALE ? refuse_digits(program) : gpuq6_ir(program, op, a, b);
	result.scale = scale;
	if (left->display_scale != IR_NONE || right->display_scale != IR_NONE)
	{
		a = gpuq6_display_scale_ref(program, left);
		b = gpuq6_display_scale_ref(program, right);
		result.display_scale = gpuq6_ir(program, product ? IR_ADD : IR_GREATER, a, b);
	}
	return result;
}

/* The numeric that has a / b in units of 10^-digits. */
static Value
rounded(Program *program, const TypeInfo *type, IrRef a, IrRef b, Rounding rounding,
		int digits)
{
	static const IrOp ops[] = {[ROUND_NEAREST] = IR_ROUND_DIV,
							   [ROUND_DOWN] = IR_FLOOR_DIV,
							   [ROUND_UP] = IR_FLOOR_DIV,
							   [ROUND_TO_ZERO] = IR_DIV};
	Value			  result;

	if (rounding == ROUND_UP)
		a = gpuq6_ir_by(program, IR_MUL, a, -1);
	a = gpuq6_ir(program, ops[rounding], a, b);
	if (rounding == ROUND_UP)
		a = gpuq6_ir_by(program, IR_MUL, a, -1);
	result = gpuq6_value(type, shift_left(program, a, -digits));
	result.scale = Max(digits, 0);
	return result;
}

/* To so many decimal places, with which the result then displays. */
Value
gpuq6_round_numeric(Program *program, const Value *value, Rounding rounding, int digits)
{
	IrRef ref = gpuq6_ref(program, value);
	IrRef one = gpuq6_ir_const(program, 1);

	if (digits < -DECIMAL_MAX_DIGITS || digits > MAX_SCALE)
		return gpuq6_value(value->type, refuse_digits(program));
	ref = shift_left(program, ref, digits - value->scale);
	return rounded(program, value->type, ref,
				   shift_left(program, one, value->scale - digits), rounding, digits);
}

/*
 * The same of a quotient.  A ratio of integers a / b that is not a multiple of one half
 * is at least 1 / 2b away from one.  So while "a" has fewer digits than numeric.c
 * keeps, rounding the exact ratio gives the same as rounding its result.
 */
Value
gpuq6_round_quotient(Program *program, const Value *left, const Value *right,
					 Rounding rounding, int digits)
{
	int		 shift = digits + right->scale - left->scale;
	int128_t limit = gpuq6_power_of_ten(QUOTIENT_DIGITS) - 1;
	IrRef	 a;

	if (digits < 0 || digits > MAX_SHORT_QUOTIENT_SCALE ||
		left->scale + Max(shift, 0) > MAX_SHORT_QUOTIENT_SCALE)
	{
		Value quotient = divide(program, left, right);

		return gpuq6_round_numeric(program, &quotient, rounding, digits);
	}
	a = gpuq6_ir_check(program, shift_left(program, gpuq6_ref(program, left), shift),
					   -limit, limit);
	return rounded(program, left->type, a,
				   shift_left(program, gpuq6_ref(program, right), -shift), rounding,
				   digits);
}
