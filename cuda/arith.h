/*
 * arith.h
 *	  The value and the fault test of each operator in ir_ops.def.
 *
 * Generated code calls op_NAME(T, operands), where T is the type that it chose
 * for the result, and op_NAME_faults(operands) unless it has proved that no
 * row can fault.  Both also see the leftovers of rows that are NULL or masked,
 * so neither may trap or rely on its operands' ranges.
 */
#ifndef GPUQ6_ARITH_H
#define GPUQ6_ARITH_H

#ifndef GPUQ6_KERNEL
#include "cuda/abi.h"
#endif

/* Every integer has at most 38 digits, which leaves a spare half of 128 bits. */
#define VALUE_MAX ((int128_t) 10000000000000000000ULL * 10000000000000000000ULL - 1)

/* Arithmetic is done in the unsigned twin of T, where wrapping is defined. */
#define WRAPPING(T, a, op, b) ((T) ((u##T)(a) op(u##T)(b)))

#define op_add(T, a, b) WRAPPING(T, a, +, b)
#define op_sub(T, a, b) WRAPPING(T, a, -, b)
#define op_mul(T, a, b) WRAPPING(T, a, *, b)
#define op_greater(T, a, b) ((T) ((a) > (b) ? (a) : (b)))
#define op_lesser(T, a, b) ((T) ((a) < (b) ? (a) : (b)))
#define op_check(T, a, low, high) ((T) (a))
#define op_lt(T, a, b) ((a) < (b))
#define op_le(T, a, b) ((a) <= (b))
#define op_eq(T, a, b) ((a) == (b))
#define op_not(T, a) (!(a))

#define op_add_faults(a, b) too_many_digits(op_add(int128_t, a, b))
#define op_sub_faults(a, b) too_many_digits(op_sub(int128_t, a, b))
#define op_check_faults(a, low, high) (((a) < (low)) | ((a) > (high)))

ROW_FN bool
too_many_digits(int128_t value)
{
	return value > VALUE_MAX || value < -VALUE_MAX;
}

ROW_FN uint128_t
magnitude(int128_t value)
{
	return value < 0 ? -(uint128_t) value : (uint128_t) value;
}

ROW_FN double
rough_magnitude(int128_t value)
{
	return (double) (uint64_t) (magnitude(value) >> 64) * 18446744073709551616.0 +
		   (double) (uint64_t) magnitude(value);
}

/* The rough product rules out wrapping; the exact one then decides. */
ROW_FN bool
op_mul_faults(int128_t a, int128_t b)
{
	return rough_magnitude(a) * rough_magnitude(b) > 1.5e38 ||
		   too_many_digits(op_mul(int128_t, a, b));
}

/* Division, whose quotient is rounded toward zero, down, or half away from zero. */
#define REMAINDER(a, b) ((b) == 0 || (b) == -1 ? 0 : (a) % (b))

#define op_mod(T, a, b) ((T) REMAINDER(a, b))
#define op_div(T, a, b) ((b) == 0 ? 0 : (b) == -1 ? op_sub(T, 0, a) : (T) ((a) / (b)))
#define op_floor_div(T, a, b) \
	op_sub(T, op_div(T, a, b), (REMAINDER(a, b) != 0) & (((a) < 0) != ((b) < 0)))
#define op_round_div(T, a, b) op_add(T, op_div(T, a, b), rounding(REMAINDER(a, b), b))

#define op_mod_faults(a, b) ((b) == 0)
#define op_div_faults(a, b) ((b) == 0)
#define op_floor_div_faults(a, b) ((b) == 0)
#define op_round_div_faults(a, b) ((b) == 0)

ROW_FN int
rounding(int128_t remainder, int128_t divisor)
{
	if (remainder == 0 || 2 * magnitude(remainder) < magnitude(divisor))
		return 0;
	return (remainder < 0) == (divisor < 0) ? 1 : -1;
}

/* For numeric division, which chooses its scale by its operands' leading digits. */
#define op_power_of_ten(T, a) ((T) power_of_ten(a))
#define op_power_of_ten_faults(a) (((a) < 0) | ((a) > 37))
#define op_leading_digit(T, a, nfractional) leading_digit(a, nfractional)

ROW_CALL int128_t
power_of_ten(int exponent)
{
	uint128_t power = 1;

	for (int i = 0; i < exponent && i < 38; i++)
		power *= 10;
	return (int128_t) power;
}

/* In base 10000: the first digit plus 10000 times its weight, or zero for zero. */
ROW_CALL int32_t
leading_digit(int128_t value, int nfractional)
{
	uint128_t rest = magnitude(value);
	int		  weight = -nfractional;
	uint64_t  digit;

	for (; rest >> 64 != 0; rest /= 10000)
		weight++;
	for (digit = (uint64_t) rest; digit >= 10000; digit /= 10000)
		weight++;
	return value == 0 ? 0 : 10000 * weight + (int32_t) digit;
}

/* For keys of joins.  Only the low 64 bits of each operand count. */
#define HASH_MAX 0x7fffffffffffffffLL
#define op_hash(T, a, b) ((T) (mix(mix(0, (uint64_t) (a)), (uint64_t) (b)) >> 1))

ROW_FN uint64_t
mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word ^ word >> 32) * 0x9e3779b97f4a7c15ULL;
	return (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9ULL;
}

/* How many of an array's ascending 64-bit integers are at most "value". */
#define op_search(T, array, value) ((T) search_array(array, value))

ROW_FN uint32_t
search_array(KernelArray array, int64_t value)
{

	uint32_t first = 0;

	for (uint32_t count = (uint32_t) array.count; count > 1; count -= count / 2)
		first +=
			*ELEMENT(int64_t, array.data, first + count / 2) <= value ? count / 2 : 0;
	return first + (array.count > 0 && *ELEMENT(int64_t, array.data, first) <= value);
}

/* The code at an index, which for a row that does not count may be anything. */
#define ARRAY_CODE(Code, array, index) \
	(*ELEMENT(Code, (array).data, \
			  (uint32_t) (index) < (array).count ? (uint32_t) (index) : 0))

/*
 * Floats.  Both SQL types are computed as double.  Rounding a double sum, product or
 * quotient of two reals to real gives the same result as real arithmetic.
 */
#define op_float_add(T, a, b) ((a) + (b))
#define op_float_sub(T, a, b) ((a) - (b))
#define op_float_mul(T, a, b) ((a) * (b))
#define op_float_div(T, a, b) ((a) / (b))
#define op_float_neg(T, a) (-(a))
#define op_float_abs(T, a) MATH(fabs)(a)
#define op_float_floor(T, a) MATH(floor)(a)
#define op_float_trunc(T, a) MATH(trunc)(a)
#define op_float_round(T, a) MATH(rint)(a)
#define op_float_product(T, a, b) ((a) * (b))
#define op_float_product_error(T, a, b) MATH(fma)(a, b, -((a) * (b)))
#define op_float_to_int(T, a) (op_float_to_int_faults(a) ? 0 : (int64_t) (a))
#define op_float_narrow(T, a) ((double) (float) (a))
#define op_float_check(T, a, limit) (a)
#define op_float_from_int(T, a) ((double) (a))
#define op_float4_from_key(T, a) ((double) float4_from_key((int32_t) (a)))
#define op_float8_from_key(T, a) float8_from_key((int64_t) (a))
#define op_float_key(T, a) float8_key(a)

#define op_float_add_faults(a, b) float_overflowed((a) + (b), a, b)
#define op_float_sub_faults(a, b) float_overflowed((a) - (b), a, b)
#define op_float_mul_faults(a, b) float_out_of_range((a) * (b), a, b)
#define op_float_div_faults(a, b) \
	(((b) == 0 && (a) == (a)) | float_overflowed((a) / (b), a, 0) | \
	 (((a) / (b) == 0) & ((a) != 0) & !float_is_infinite(b)))
#define op_float_to_int_faults(a) (!(MATH(fabs)(a) < 9223372036854775808.0))
#define op_float_narrow_faults(a) float_out_of_range((float) (a), a, a)
#define op_float_check_faults(a, limit) \
	(!float_is_infinite(a) & (((a) > (limit)) | ((a) < -(limit))))

ROW_FN bool
float_is_infinite(double value)
{
	return (value > 1.7976931348623157e308) | (value < -1.7976931348623157e308);
}

ROW_FN bool
float_overflowed(double result, double a, double b)
{
	return float_is_infinite(result) & !float_is_infinite(a) & !float_is_infinite(b);
}

ROW_FN bool
float_out_of_range(double result, double a, double b)
{
	return float_overflowed(result, a, b) | ((result == 0) & (a != 0) & (b != 0));
}

/*
 * A float's key is an integer that sorts as PostgreSQL sorts the float: NaN
 * is one value, above infinity.  The exception is that minus zero has the key
 * -1 and zero the key 0, so that a key can be turned back.
 */
ROW_FN int64_t
float8_key(double value)
{
	int64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	if (value != value)
		return 0x7ff8000000000000LL;
	return bits < 0 ? bits ^ 0x7fffffffffffffffLL : bits;
}

ROW_FN double
float8_from_key(int64_t key)
{
	int64_t bits = key < 0 ? key ^ 0x7fffffffffffffffLL : key;
	double	value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}

ROW_FN int32_t
float4_key(float value)
{
	int32_t bits;

	memcpy(&bits, &value, sizeof(bits));
	if (value != value)
		return 0x7fc00000;
	return bits < 0 ? bits ^ 0x7fffffff : bits;
}

ROW_FN float
float4_from_key(int32_t key)
{
	int32_t bits = key < 0 ? key ^ 0x7fffffff : key;
	float	value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}

#endif /* GPUQ6_ARITH_H */
