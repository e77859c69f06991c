/*
 * codes.c
 *	  Arrays of codes on the host.
 */
#include "engine/codes.h"

/* A code of any width, in which the reserved ones are those of the widest. */
#define WIDEN(T, code) \
	((code) >= CODE_UNFIT(T) ? (uint128_t) (code) -CODE_NULL(T) - 1 : (code))

static inline uint128_t
get_code(const Codes *codes, uint32_t row)
{
	switch (codes->width)
	{
		case sizeof(uint8_t):
			return WIDEN(uint8_t, ((const uint8_t *) codes->data)[row]);
		case sizeof(uint16_t):
			return WIDEN(uint16_t, ((const uint16_t *) codes->data)[row]);
		case sizeof(uint32_t):
			return WIDEN(uint32_t, ((const uint32_t *) codes->data)[row]);
		case sizeof(uint64_t):
			return WIDEN(uint64_t, ((const uint64_t *) codes->data)[row]);
		default:
			return ((const uint128_t *) codes->data)[row];
	}
}

static inline void
set_code(void *data, int width, uint32_t row, uint128_t code)
{
	if (width == sizeof(uint8_t))
		((uint8_t *) data)[row] = (uint8_t) code;
	else if (width == sizeof(uint16_t))
		((uint16_t *) data)[row] = (uint16_t) code;
	else if (width == sizeof(uint32_t))
		((uint32_t *) data)[row] = (uint32_t) code;
	else if (width == sizeof(uint64_t))
		((uint64_t *) data)[row] = (uint64_t) code;
	else
		((uint128_t *) data)[row] = code;
}

/* Adds to the summary. */
void
codes_summarize(const Codes *codes, Summary *summary)
{
	for (uint32_t row = 0; row < codes->count; row++)
	{
		uint128_t code = get_code(codes, row);
		int128_t  value = (int128_t) (code + codes->base);

		summary->has_nulls |= code == CODE_NULL(uint128_t);
		summary->has_unfit |= code == CODE_UNFIT(uint128_t);
		if (code < CODE_UNFIT(uint128_t))
			summary->range = range_hull(summary->range, (Range){value, value});
	}
}

/* Writes the same values with another width and base, which they must fit. */
void
codes_copy(const Codes *from, void *to, int width, int128_t base)
{
	Codes	  codes = *from;
	uint128_t shift = (uint128_t) codes.base - (uint128_t) base;

	if (codes.width == width && shift == 0)
	{
		memcpy(to, codes.data, (size_t) codes.count * width);
		return;
	}
	for (uint32_t row = 0; row < codes.count; row++)
	{
		uint128_t code = get_code(&codes, row);

		set_code(to, width, row, code < CODE_UNFIT(uint128_t) ? code + shift : code);
	}
}
