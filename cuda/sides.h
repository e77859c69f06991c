/*
 * sides.h
 *	  The format of a side of a join, and the search for a key in it.
 *
 * A side is an array of entries of 64-bit words, in which each field is a code as a key
 * is in groups.h.  The first field is the key, of which only the low 64 bits count.
 *
 * The index has a slot for each key, with the number of its row.  If the side is DENSE,
 * a key's code is the number of its slot, and a bit says whether the key is there;
 * other slots hold garbage.  Otherwise the slots are hashed with linear probing, and
 * the bits are a Bloom filter.  Either way the bits are small enough for a cache, and
 * turn away most keys that are absent.
 *
 * If a key has several rows, the entries are ordered into RUNS of equal keys.  A slot
 * then has the first row of its run, at which "lengths" has the number of rows.
 */
#ifndef GPUQ6_SIDES_H
#define GPUQ6_SIDES_H

#ifndef GPUQ6_KERNEL
#include "cuda/arith.h"
#endif

/* The bits of a side's form. */
#define SIDE_IS_DENSE 1u
#define SIDE_IS_SET \
	2u /* it tells only whether a key is there; if dense, without slots */
#define SIDE_HAS_RUNS 4u

#define MAX_SIDE_ROWS 0x7fffffffu
#define BITS_PER_HASHED_SLOT 8

/* Adjacent rows of a side. */
typedef struct Matches
{
	uint32_t first;
	uint32_t count;
} Matches;

ROW_FN uint64_t
side_row_code(const KernelSide *side, uint32_t row)
{
	return side->key.nwords == 1 ? FIELD_CODE_64(*side, row, side->key)
								 : FIELD_WORD(*side, row, 1);
}

ROW_FN uint64_t
side_hash(uint64_t code)
{
	return mix(0, code) >> 24;
}

/* One more bit can be read than a dense side has slots, and is zero. */
ROW_FN uint64_t
side_bit(const KernelSide *side, uint32_t form, uint64_t code)
{
	if (form & SIDE_IS_DENSE)
		return op_lesser(uint64_t, code, side->nslots);
	return side_hash(code) & (side->nslots * BITS_PER_HASHED_SLOT - 1);
}

/* False if the side cannot have the key; exact for a dense one. */
ROW_FN bool
side_may_have(const KernelSide *side, uint32_t form, uint64_t key)
{
	uint64_t bit = side_bit(side, form, key - side->key.base.low);

	return *ELEMENT(uint32_t, side->bits, (uint32_t) (bit / 32)) >> bit % 32 & 1;
}

ROW_FN uint32_t
side_first_slot(const KernelSide *side, uint64_t code)
{
	return (uint32_t) (side_hash(code) / BITS_PER_HASHED_SLOT & (side->nslots - 1));
}

/* The slot that has the code; in a hashed side that lacks it, an empty one. */
ROW_FN uint32_t
side_slot(const KernelSide *side, uint32_t form, uint64_t code)
{
	if (form & SIDE_IS_DENSE)
		return (uint32_t) code;
	for (uint32_t slot = side_first_slot(side, code);;
		 slot = (slot + 1) & (side->nslots - 1))
	{
		uint32_t row = *ELEMENT(uint32_t, side->slots, slot);

		if (row == NO_MATCH || side_row_code(side, row) == code)
			return slot;
	}
}

ROW_FN Matches
side_find(const KernelSide *side, uint32_t form, uint64_t key)
{
	Matches matches = {NO_MATCH, side_may_have(side, form, key)};

	if (matches.count == 0 || (form & SIDE_IS_DENSE && form & SIDE_IS_SET))
		return matches;
	matches.first = *ELEMENT(uint32_t, side->slots,
							 side_slot(side, form, key - side->key.base.low));
	if (form & SIDE_HAS_RUNS)
		matches.count = *ELEMENT(uint32_t, side->lengths, matches.first);
	else if (!(form & SIDE_IS_DENSE))
		matches.count = matches.first != NO_MATCH;
	return matches;
}

#endif /* GPUQ6_SIDES_H */
