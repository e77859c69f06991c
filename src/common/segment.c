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

bool
summary_is_valid(const Summary *summary)
{
	return !too_many_digits(summary->range.min) && !too_many_digits(summary->range.max);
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
