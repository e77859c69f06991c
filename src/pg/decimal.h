/*
 * decimal.h
 *	  Between numeric and scaled integers.
 *
 * numeric.c keeps its format to itself, but the format is that of the files on
 * disk and so cannot change: a header, then digits in base 10000.
 */
#ifndef GPUQ6_DECIMAL_H
#define GPUQ6_DECIMAL_H

#include "cuda/cell.h"
#include "pg/compat.h"

#define DECIMAL_MAX_DIGITS 38

#define DECIMAL_KIND_MASK 0xC000
#define DECIMAL_KIND_SHORT 0x8000
#define DECIMAL_SHORT_NEGATIVE 0x2000
#define DECIMAL_SHORT_SCALE(header) ((header) >> 7 & 0x3F)
#define DECIMAL_SHORT_WEIGHT(header) (((header) &0x3F) - ((header) &0x40))

/* A numeric, times a power of ten. */
typedef struct Scaled
{
	bool	 fits; /* if not, it is too large, infinite, or NaN, the greatest */
	bool	 negative;
	bool	 inexact; /* digits were cut off */
	int128_t value;	  /* rounded toward zero */
} Scaled;

extern int		gpuq6_typmod_display_scale(int32 typmod);
extern int		gpuq6_display_scale(Datum numeric);
extern Scaled	gpuq6_numeric_scaled(Datum numeric, int scale);
extern Datum	gpuq6_scaled_numeric(Cell sum, int scale, int display_scale);
extern int128_t gpuq6_power_of_ten(int exponent);

/*
 * Decodes a numeric inside a heap tuple without a branch that depends on its
 * digits.  Returns false unless it has the usual short headers, a display scale
 * of at most "scale", and at most 16 digits that fit in an int64.
 */
static pg_attribute_always_inline bool
gpuq6_scaled_quickly(const char *datum, int scale, int64 *value, int *display_scale)
{
	/* The last "ndigits" digits of a word. */
	static const uint64 masks[] = {0, UINT64CONST(0xffff) << 48,
								   UINT64CONST(0xffffffff) << 32,
								   UINT64CONST(0xffffffffffff) << 16, PG_UINT64_MAX};

	/*
	 * 10^-3 to 10^18.  An exact division by 10^n is a shift by n, and a product
	 * with the inverse of 5^n modulo 2^64.
	 */
	static const uint64 factors[] = {UINT64CONST(0x1cac083126e978d5),
									 UINT64CONST(0x8f5c28f5c28f5c29),
									 UINT64CONST(0xcccccccccccccccd),
									 1,
									 10,
									 100,
									 1000,
									 10000,
									 100000,
									 1e6,
									 1e7,
									 1e8,
									 1e9,
									 1e10,
									 1e11,
									 1e12,
									 1e13,
									 1e14,
									 1e15,
									 1e16,
									 1e17,
									 1e18};
	static const uint8	shifts[lengthof(factors)] = {3, 2, 1};

	uint32 size = VARSIZE_1B(datum);
	uint32 ndigits = (size - VARHDRSZ_SHORT - sizeof(uint16)) / sizeof(int16);
	uint16 header;
	uint64 word;
	int	   width;
	uint32 step;

	if (!VARATT_IS_1B(datum) || ndigits >= lengthof(masks))
		return false;
	memcpy(&header, datum + VARHDRSZ_SHORT, sizeof(header));
	*display_scale = DECIMAL_SHORT_SCALE(header);
	width = 4 * (DECIMAL_SHORT_WEIGHT(header) + 1) + scale;
	step = width - 4 * ndigits + 3;
	if ((header & DECIMAL_KIND_MASK) != DECIMAL_KIND_SHORT || *display_scale > scale ||
		width > 18 || step >= lengthof(factors))
		return false;

	/* The word may begin before the datum, but never before the tuple's header. */
	memcpy(&word, datum + size - sizeof(word), sizeof(word));
	word &= masks[ndigits];
	word = (word & UINT64CONST(0xffff0000ffff)) * 10000 +
		   (word >> 16 & UINT64CONST(0xffff0000ffff));
	word = (uint32) word * UINT64CONST(100000000) + (word >> 32);
	word = (word >> shifts[step]) * factors[step];
	*value = (int64) (header & DECIMAL_SHORT_NEGATIVE ? -word : word);
	return true;
}

#endif /* GPUQ6_DECIMAL_H */
