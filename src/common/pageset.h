/*
 * pageset.h
 *	  Sets of a segment's pages.
 */
#ifndef GPUQ6_PAGESET_H
#define GPUQ6_PAGESET_H

#include <stdbool.h>
#include <stdint.h>

/* About 8 MB of a table. */
#define SEGMENT_PAGES 1021

#define PAGESET_WORDS ((SEGMENT_PAGES + 63) / 64)

typedef struct PageSet
{
	uint64_t words[PAGESET_WORDS];
} PageSet;

#define PAGESET_FOREACH(page, set) \
	for (int page = pageset_next(set, 0); (page) < SEGMENT_PAGES; \
		 (page) = pageset_next(set, (page) + 1))

static inline bool
pageset_has(const PageSet *set, int page)
{
	return set->words[page / 64] >> page % 64 & 1;
}

static inline void
pageset_add(PageSet *set, int page)
{
	set->words[page / 64] |= (uint64_t) 1 << page % 64;
}

static inline void
pageset_remove(PageSet *set, int page)
{
	set->words[page / 64] &= ~((uint64_t) 1 << page % 64);
}

static inline bool
pageset_is_empty(const PageSet *set)
{
	uint64_t any = 0;

	for (int i = 0; i < PAGESET_WORDS; i++)
		any |= set->words[i];
	return any == 0;
}

/* The first member from "page" on, or else at least SEGMENT_PAGES. */
static inline int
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

static inline int
pageset_count(const PageSet *set)
{
	int count = 0;

	for (int i = 0; i < PAGESET_WORDS; i++)
		count += __builtin_popcountll(set->words[i]);
	return count;
}

static inline PageSet
pageset_intersect(const PageSet *a, const PageSet *b)
{
	PageSet result;

	for (int i = 0; i < PAGESET_WORDS; i++)
		result.words[i] = a->words[i] & b->words[i];
	return result;
}

static inline PageSet
pageset_subtract(const PageSet *a, const PageSet *b)
{
	PageSet result;

	for (int i = 0; i < PAGESET_WORDS; i++)
		result.words[i] = a->words[i] & ~b->words[i];
	return result;
}

#endif /* GPUQ6_PAGESET_H */
