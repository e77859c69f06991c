/*
 * decimal.c
 *	  Between numeric and scaled integers.
 *
 * numeric.c keeps its format to itself, but the format is that of the files on
 * disk and so cannot change: a header, then digits in base 10000.
 *
 * The numerics passed here must not be compressed or external.
 */
#include "postgres.h"

#include "pg/decimal.h"

#define DECIMAL_BASE 10000
#define DECIMAL_SHORT_MAX 63 /* of a scale or a weight */
#define DECIMAL_KIND_MASK 0xC000
#define DECIMAL_KIND_SHORT 0x8000
#define DECIMAL_KIND_NEGATIVE 0x4000
#define DECIMAL_KIND_SPECIAL 0xC000
#define DECIMAL_MINUS_INFINITY 0xF000
#define DECIMAL_SHORT_NEGATIVE 0x2000
#define DECIMAL_SHORT_SCALE(header) ((header) >> 7 & 0x3F)
#define DECIMAL_SHORT_WEIGHT(header) (((header) &0x3F) - ((header) &0x40))
#define DECIMAL_LONG_SCALE(header) ((header) &0x3FFF)

#define RECIPE_HEADER_BYTES (VARHDRSZ_SHORT + sizeof(uint16))

/* Of a 192-bit integer. */
#define SUM_MAX_DIGITS 58

typedef struct Unpacked
{
	bool		special;
	bool		negative;
	int			display_scale;
	int			weight; /* the first digit counts 10000^weight */
	int			ndigits;
	const char *digits; /* int16, unaligned */
} Unpacked;

static int16
read_int16(const char *from, int position)
{
	int16 value;

	memcpy(&value, from + position * sizeof(int16), sizeof(value));
	return value;
}

static Unpacked
unpack(Datum numeric)
{
	const char *data = VARDATA_ANY(DatumGetPointer(numeric));
	int	   nwords = (int) (VARSIZE_ANY_EXHDR(DatumGetPointer(numeric)) / sizeof(int16));
	uint16 header = read_int16(data, 0);

	if ((header & DECIMAL_KIND_MASK) == DECIMAL_KIND_SPECIAL)
		return (Unpacked){.special = true,
						  .negative = header == DECIMAL_MINUS_INFINITY};
	if ((header & DECIMAL_KIND_MASK) == DECIMAL_KIND_SHORT)
		return (Unpacked){.negative = header & DECIMAL_SHORT_NEGATIVE,
						  .display_scale = DECIMAL_SHORT_SCALE(header),
						  .weight = DECIMAL_SHORT_WEIGHT(header),
						  .ndigits = nwords - 1,
						  .digits = data + sizeof(int16)};
	return (Unpacked){.negative = header & DECIMAL_KIND_NEGATIVE,
					  .display_scale = DECIMAL_LONG_SCALE(header),
					  .weight = read_int16(data, 1),
					  .ndigits = nwords - 2,
					  .digits = data + 2 * sizeof(int16)};
}

/*
 * The scale is in the low 11 bits, and signed; if negative, values display with
 * none.
 */
int
gpuq6_typmod_scale(int32 typmod)
{
	return (((typmod - VARHDRSZ) & 0x7ff) ^ 1024) - 1024;
}

int
gpuq6_typmod_precision(int32 typmod)
{
	return (typmod - VARHDRSZ) >> 16;
}

/* Zero for NaN and the infinities. */
int
gpuq6_display_scale(Datum numeric)
{
	return unpack(numeric).display_scale;
}

/* The exponent is at most DECIMAL_MAX_DIGITS. */
int128_t
gpuq6_power_of_ten(int exponent)
{
	static int128_t powers[DECIMAL_MAX_DIGITS + 1];

	Assert(exponent >= 0 && exponent <= DECIMAL_MAX_DIGITS);
	if (powers[exponent] == 0)
		powers[exponent] = exponent == 0 ? 1 : 10 * gpuq6_power_of_ten(exponent - 1);
	return powers[exponent];
}

Scaled
gpuq6_numeric_scaled(Datum numeric, int scale)
{
	Unpacked number = unpack(numeric);
	Scaled	 result = {.fits = !number.special, .negative = number.negative};

	for (int i = 0; i < number.ndigits && result.fits; i++)
	{
		int digit = read_int16(number.digits, i);
		int exponent = 4 * (number.weight - i) + scale;

		if (exponent < 0)
		{
			int divisor = (int) gpuq6_power_of_ten(Min(-exponent, 4));

			result.inexact |= digit % divisor != 0;
			result.value += digit / divisor;
		}
		else if (exponent < DECIMAL_MAX_DIGITS &&
				 digit < gpuq6_power_of_ten(DECIMAL_MAX_DIGITS - exponent))
			result.value += digit * gpuq6_power_of_ten(exponent);
		else
			result.fits = false;
	}
	if (result.negative)
		result.value = -result.value;
	return result;
}

/*
 * Adds the recipe for a numeric whose display scale is at most "scale", if its
 * headers allow one.  The recipe multiplies the digits by a power of ten, from
 * 10^-3 on: an exact division by 10^n is a shift by n, and a product with the
 * inverse of 5^n modulo 2^64.
 */
void
gpuq6_learn_recipe(DecimalRecipes *recipes, const char *datum, int scale)
{
	const uint64  inverse_of_five = UINT64CONST(0xcccccccccccccccd);
	DecimalRecipe recipe = {.factor = 1};
	Unpacked	  number;
	int			  width;
	int			  exponent;

	if (!VARATT_IS_1B(datum) || VARATT_IS_1B_E(datum))
		return;
	number = unpack(PointerGetDatum(datum));
	width = 4 * (number.weight + 1) + scale;
	if (number.digits != datum + RECIPE_HEADER_BYTES || number.ndigits > 4 ||
		width > 18)
		return;

	recipe.header = gpuq6_recipe_header(datum);
	recipe.size_bytes = VARSIZE_1B(datum);
	recipe.display_scale = number.display_scale;
	if (number.ndigits > 0)
		recipe.mask = PG_UINT64_MAX << (64 - 16 * number.ndigits);
	for (exponent = width - 4 * number.ndigits; exponent < 0; exponent++)
	{
		recipe.shift++;
		recipe.factor *= inverse_of_five;
	}
	recipe.factor *= (uint64) gpuq6_power_of_ten(exponent) * (number.negative ? -1 : 1);
	*gpuq6_recipe_place(recipes, recipe.header) = recipe;
}

/* Divides a magnitude, least significant word first, and returns the remainder. */
static int
divide(uint64 words[3], uint32 divisor)
{
	uint64 remainder = 0;

	for (int i = 2; i >= 0; i--)
	{
		uint128_t dividend = (uint128_t) remainder << 64 | words[i];

		/* Dividing 64 bits by a constant is much quicker. */
		words[i] = remainder == 0 && divisor == DECIMAL_BASE
					   ? words[i] / DECIMAL_BASE
					   : (uint64) (dividend / divisor);
		remainder = (uint64) dividend - words[i] * divisor;
	}
	return (int) remainder;
}

/*
 * "digits" begin with the least significant.  The short header is used where it
 * fits.
 */
static Datum
pack(const int16 *digits, int ndigits, int weight, int display_scale, bool negative)
{
	bool is_short =
		display_scale <= DECIMAL_SHORT_MAX && abs(weight) <= DECIMAL_SHORT_MAX;
	size_t	size_bytes = VARHDRSZ + ((is_short ? 1 : 2) + ndigits) * sizeof(int16);
	char   *numeric = palloc(size_bytes);
	uint16 *next = (uint16 *) VARDATA(numeric);

	SET_VARSIZE(numeric, size_bytes);
	if (is_short)
		*next++ = DECIMAL_KIND_SHORT | (negative ? DECIMAL_SHORT_NEGATIVE : 0) |
				  display_scale << 7 | (weight & 0x7F);
	else
	{
		*next++ = (negative ? DECIMAL_KIND_NEGATIVE : 0) | display_scale;
		*next++ = weight;
	}
	while (ndigits > 0)
		*next++ = digits[--ndigits];
	return PointerGetDatum(numeric);
}

/* The numeric for sum / 10^scale.  Its digits beyond "display_scale" are zeros. */
Datum
gpuq6_scaled_numeric(Cell sum, int scale, int display_scale)
{
	bool   negative = sum.carry < 0;
	int16  digits[SUM_MAX_DIGITS / 4 + 2];
	int	   end = 0;
	int	   first = 0;
	uint64 words[3];

	if (negative)
		sum =
			cell_merge(CELL_SUM, (Cell){{~sum.value.low, ~sum.value.high}, ~sum.carry},
					   cell_from_int(1));
	words[0] = sum.value.low;
	words[1] = sum.value.high;
	words[2] = sum.carry;

	if (scale % 4 != 0)
		digits[end++] = (int16) (divide(words, (uint32) gpuq6_power_of_ten(scale % 4)) *
								 gpuq6_power_of_ten(4 - scale % 4));
	while ((words[0] | words[1] | words[2]) != 0)
		digits[end++] = (int16) divide(words, DECIMAL_BASE);
	while (first < end && digits[first] == 0)
		first++;
	return pack(&digits[first], end - first,
				first < end ? end - 1 - (scale + 3) / 4 : 0, display_scale, negative);
}
