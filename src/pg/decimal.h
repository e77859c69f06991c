/*
 * decimal.h
 *	  Between numeric and scaled integers.
 */
#ifndef GPUQ6_DECIMAL_H
#define GPUQ6_DECIMAL_H

#include "cuda/cell.h"
#include "pg/compat.h"

#define DECIMAL_MAX_DIGITS 38

/* Enough for all but tiny quotients, and leaves room for 14 digits before the point. */
#define MAX_QUOTIENT_SCALE 24

/* A numeric, times a power of ten. */
typedef struct Scaled
{
	bool	 fits; /* if not, it is too large, infinite, or NaN, the greatest */
	bool	 negative;
	bool	 inexact; /* digits were cut off */
	int128_t value;	  /* rounded toward zero */
} Scaled;

extern int		gpuq6_typmod_scale(int32 typmod);
extern int		gpuq6_typmod_precision(int32 typmod);
extern int		gpuq6_display_scale(Datum numeric);
extern Scaled	gpuq6_numeric_scaled(Datum numeric, int scale);
extern Datum	gpuq6_scaled_numeric(Cell sum, int scale, int display_scale);
extern int128_t gpuq6_power_of_ten(int exponent);

/*
 * Nearly every numeric in a tuple is three bytes of headers and at most four
 * digits in base 10000, and a column has few distinct headers.  So a loader works
 * out once for each header how to decode it, and then needs no branch that depends
 * on the value.
 */
typedef struct DecimalRecipe
{
	uint32 header;
	uint8  size_bytes; /* zero if there is no recipe here */
	uint8  display_scale;
	uint8  shift;
	uint64 mask; /* of the digits, in the word that ends with the value */
	uint64 factor;
} DecimalRecipe;

#define DECIMAL_RECIPE_BITS 8

/* For one scale.  All zeros is empty. */
typedef struct DecimalRecipes
{
	DecimalRecipe by_hash[1 << DECIMAL_RECIPE_BITS];
} DecimalRecipes;

extern void gpuq6_learn_recipe(DecimalRecipes *recipes, const char *datum, int scale);

/* These read a few bytes before the datum, which must lie in a heap tuple. */
static inline uint32
gpuq6_recipe_header(const char *datum)
{
	uint32 bytes;

	memcpy(&bytes, datum - 1, sizeof(bytes));
	return bytes >> 8;
}

/* The factor keeps apart the usual headers of each display scale up to 10. */
static inline DecimalRecipe *
gpuq6_recipe_place(DecimalRecipes *recipes, uint32 header)
{
	return &recipes->by_hash[header * 0xb8b6d8ffu >> (32 - DECIMAL_RECIPE_BITS)];
}

/* NULL if there is none, as for a datum that begins with padding. */
static inline const DecimalRecipe *
gpuq6_find_recipe(DecimalRecipes *recipes, const char *datum)
{
	uint32				 header = gpuq6_recipe_header(datum);
	const DecimalRecipe *recipe = gpuq6_recipe_place(recipes, header);

	return recipe->header == header && recipe->size_bytes != 0 ? recipe : NULL;
}

static inline int64
gpuq6_follow_recipe(const DecimalRecipe *recipe, const char *datum)
{
	uint64 word;

	memcpy(&word, datum + recipe->size_bytes - sizeof(word), sizeof(word));
	word &= recipe->mask;
	word = (word & UINT64CONST(0xffff0000ffff)) * 10000 +
		   (word >> 16 & UINT64CONST(0xffff0000ffff));
	word = (uint32) word * UINT64CONST(100000000) + (word >> 32);
	return (int64) ((word >> recipe->shift) * recipe->factor);
}

#endif /* GPUQ6_DECIMAL_H */
