/*
 * segment.c
 *	  The format of a segment: some of a table's pages, by column.
 */
#include "common/segment.h"

/* Keeps each array of codes aligned, and readable up to a multiple of 16 rows. */
#define CODES_ALIGN 256

/* How many segments a table of "npages" pages has. */
uint32_t
segment_count(uint32_t npages)
{
	return npages / SEGMENT_PAGES + (npages % SEGMENT_PAGES != 0);
}

/* The pages that exist in one of those segments. */
PageSet
segment_pages(uint32_t npages, uint32_t segment)
{
	uint32_t left = npages - segment * SEGMENT_PAGES;
	PageSet	 set = {0};

	if (left > SEGMENT_PAGES)
		left = SEGMENT_PAGES;
	memset(set.words, 0xff, left / 64 * sizeof(uint64_t));
	set.words[left / 64] = ((uint64_t) 1 << left % 64) - 1;
	return set;
}

void
segment_blocks(uint32_t segment, PageBlocks *blocks)
{
	for (uint32_t page = 0; page < SEGMENT_PAGES; page++)
		blocks->of[page] = segment * SEGMENT_PAGES + page;
}

/* The first member from "page" on, or else at least SEGMENT_PAGES. */
int
pageset_next(const PageSet *set, int page)
{
	for (; page < SEGMENT_PAGES; page = (page | 63) + 1)
	{
		uint64_t word = set->words[page / 64] >> page % 64;

		if (word != 0)
			return page + __builtin_ctzll(word);
	}
	return SEGMENT_PAGES;
}

int
pageset_count(const PageSet *set)
{
	int count = 0;

	for (int i = 0; i < PAGESET_WORDS; i++)
		count += __builtin_popcountll(set->words[i]);
	return count;
}

PageSet
pageset_unite(const PageSet *a, const PageSet *b)
{
	PageSet result;

	for (int i = 0; i < PAGESET_WORDS; i++)
		result.words[i] = a->words[i] | b->words[i];
	return result;
}

PageSet
pageset_intersect(const PageSet *a, const PageSet *b)
{
	PageSet result;

	for (int i = 0; i < PAGESET_WORDS; i++)
		result.words[i] = a->words[i] & b->words[i];
	return result;
}

PageSet
pageset_subtract(const PageSet *a, const PageSet *b)
{
	PageSet result;

	for (int i = 0; i < PAGESET_WORDS; i++)
		result.words[i] = a->words[i] & ~b->words[i];
	return result;
}

/* Finishes a layout in which first_row[p + 1] is so far the size of page p. */
void
layout_sum_up(RowLayout *layout)
{
	for (int page = 0; page < SEGMENT_PAGES; page++)
		layout->first_row[page + 1] += layout->first_row[page];
}

/* Only these pages may have rows. */
bool
layout_is_valid(const RowLayout *layout, const PageSet *pages)
{
	for (int page = 0; page < SEGMENT_PAGES; page++)
	{
		if (layout->first_row[page] > layout->first_row[page + 1] ||
			(layout_page_nrows(layout, page) > 0 && !pageset_has(pages, page)))
			return false;
	}
	return layout->first_row[0] == 0 && layout_nrows(layout) <= SEGMENT_MAX_ROWS;
}

Range
range_hull(Range a, Range b)
{
	if (range_is_empty(a) || range_is_empty(b))
		return range_is_empty(a) ? b : a;
	return (Range){a.min < b.min ? a.min : b.min, a.max > b.max ? a.max : b.max};
}

Range
range_common(Range a, Range b)
{
	return (Range){a.min > b.min ? a.min : b.min, a.max < b.max ? a.max : b.max};
}

bool
summary_is_valid(const Summary *summary)
{
	return !too_many_digits(summary->range.min) && !too_many_digits(summary->range.max);
}

void
summary_merge(Summary *into, const Summary *other)
{
	into->range = range_hull(into->range, other->range);
	into->has_nulls |= other->has_nulls;
	into->has_unfit |= other->has_unfit;
}

/* The value whose code is zero. */
int128_t
summary_base(const Summary *summary)
{
	return range_is_empty(summary->range) ? 0 : summary->range.min;
}

/* The fewest bytes that give each value a code below the two reserved ones. */
int
summary_width(const Summary *summary)
{
	uint128_t span = (uint128_t) summary->range.max - (uint128_t) summary->range.min;
	int		  width = 1;

	if (range_is_empty(summary->range))
		return width;
	while (width < 16 && (span + 2) >> (8 * width) != 0)
		width *= 2;
	return width;
}

size_t
codes_size(uint32_t nrows, int width)
{
	return ((size_t) nrows * width + CODES_ALIGN - 1) / CODES_ALIGN * CODES_ALIGN;
}
