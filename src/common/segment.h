/*
 * segment.h
 *	  The format of a segment: some of a table's pages, by column.
 *
 * A segment has a place for each of SEGMENT_PAGES pages.  Usually those are one of the
 * fixed ranges into which a table divides.  A PATCH has pages from anywhere in it.
 *
 * Each column of a segment is one array of codes, 1, 2, 4, 8 or 16 bytes wide;
 * cuda/abi.h says what a code means.  All columns have the same rows in the
 * same order, page after page.
 */
#ifndef GPUQ6_SEGMENT_H
#define GPUQ6_SEGMENT_H

#include <stddef.h>

#include "common/pageset.h"
#include "cuda/arith.h"

#define SEGMENT_MAX_ROWS (SEGMENT_PAGES * 291)

/* A longer value gets no code in a dictionary. */
#define MAX_VALUE_BYTES (1 << 20)

/* Where each page is in the table, in ascending order. */
typedef struct PageBlocks
{
	uint32_t of[SEGMENT_PAGES];
} PageBlocks;

/* The newest transaction that each page's rows depend on; see src/pg/visibility.c. */
typedef struct PageWriters
{
	uint64_t of[SEGMENT_PAGES];
} PageWriters;

/* Page p has the rows from first_row[p] up to first_row[p + 1]. */
typedef struct RowLayout
{
	uint32_t first_row[SEGMENT_PAGES + 1];
} RowLayout;

/* An interval of integers; empty if min > max. */
typedef struct Range
{
	int128_t min;
	int128_t max;
} Range;

#define RANGE_EMPTY ((Range){VALUE_MAX, -VALUE_MAX})
#define RANGE_ALL ((Range){-VALUE_MAX, VALUE_MAX})

/* From minus infinity to NaN. */
#define RANGE_FLOAT_KEYS ((Range){-0x7ff0000000000001LL, 0x7ff8000000000000LL})

/* Wider than any value, and than any limit that a value is compared with. */
#define RANGE_UNBOUNDED ((Range){-VALUE_MAX - 3, VALUE_MAX + 3})

/* What a column holds, in one segment or in many. */
typedef struct Summary
{
	Range	 range; /* of the values that have a code */
	uint32_t has_nulls;
	uint32_t has_unfit;
} Summary;

#define SUMMARY_EMPTY ((Summary){.range = RANGE_EMPTY})

static inline uint32_t
layout_nrows(const RowLayout *layout)
{
	return layout->first_row[SEGMENT_PAGES];
}

static inline uint32_t
layout_page_nrows(const RowLayout *layout, int page)
{
	return layout->first_row[page + 1] - layout->first_row[page];
}

static inline bool
range_is_empty(Range range)
{
	return range.min > range.max;
}

static inline bool
range_within(Range inner, Range outer)
{
	return range_is_empty(inner) || (inner.min >= outer.min && inner.max <= outer.max);
}

static inline Range
range_hull(Range a, Range b)
{
	if (range_is_empty(a) || range_is_empty(b))
		return range_is_empty(a) ? b : a;
	return (Range){a.min < b.min ? a.min : b.min, a.max > b.max ? a.max : b.max};
}

static inline Range
range_common(Range a, Range b)
{
	return (Range){a.min > b.min ? a.min : b.min, a.max < b.max ? a.max : b.max};
}

static inline void
summary_merge(Summary *into, const Summary *other)
{
	into->range = range_hull(into->range, other->range);
	into->has_nulls |= other->has_nulls;
	into->has_unfit |= other->has_unfit;
}

/* The value whose code is zero. */
static inline int128_t
summary_base(const Summary *summary)
{
	return range_is_empty(summary->range) ? 0 : summary->range.min;
}

extern uint32_t segment_count(uint32_t npages);
extern PageSet	segment_pages(uint32_t npages, uint32_t segment);
extern void		segment_blocks(uint32_t segment, PageBlocks *blocks);

extern void layout_sum_up(RowLayout *layout);
extern bool layout_is_valid(const RowLayout *layout, const PageSet *pages);

extern bool	  summary_is_valid(const Summary *summary);
extern int	  summary_width(const Summary *summary);
extern size_t codes_size(uint32_t nrows, int width);

#endif /* GPUQ6_SEGMENT_H */
