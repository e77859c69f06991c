/*
 * groups.h
 *	  The format of a table of groups.
 *
 * A table is an array of entries, which are made of 64-bit words and are all zeros
 * while empty.  An entry has a head, then its count of rows, then its cells.
 *
 * Each key is stored as a code, its distance from the least that it can be.  If the
 * codes fit in 63 bits together they are PACKED into one word, and the head is that
 * word plus one.  Otherwise each has words of its own, and the head is a hash followed
 * by the complement of each word.  Either way, comparing the words in order sorts the
 * groups by their keys.
 *
 * A table is hashed with linear probing, or DENSE: then a packed key is the number of
 * its slot, and entries have no head.
 */
#ifndef GPUQ6_GROUPS_H
#define GPUQ6_GROUPS_H

#ifndef GPUQ6_KERNEL
#include "cuda/atomic.h"
#include "cuda/cell.h"
#endif

#define MAX_KEY_WORDS (2 * KERNEL_MAX_KEYS)

/* Keeps the sum of 32-bit values within a word. */
#define MAX_GROUPED_ROWS 0xffffffffULL

#define NO_SLOT (~0ULL)
#define SIGN_BIT (1ULL << 63)

/* The rank of a group that is not wanted at all. */
#define NO_RANK (~0ULL)

/* The head of an entry whose key is being written. */
#define HEAD_BUSY 1

/*
 * A sum is an integer of 1 to 3 words, least significant first, or of none if it is
 * always the count of rows.  A minimum or maximum is biased so that greater is better
 * and zero is none.  It has one word, or two and a lock.
 */
typedef struct GroupCell
{
	uint8_t	 kind; /* CellKind */
	uint8_t	 nwords;
	uint16_t word; /* the count of rows is word zero */
} GroupCell;

typedef struct GroupLayout
{
	uint16_t  nkeys;
	uint16_t  ncells;
	uint8_t	  key_words;
	uint8_t	  is_packed;
	uint16_t  cell_words;
	GroupCell cells[KERNEL_MAX_CELLS];
	GroupKey  keys[KERNEL_MAX_KEYS];
} GroupLayout;

/* What kernels report about a table. */
typedef struct GroupReport
{
	uint64_t faults;
	uint64_t count; /* of entries, unless the table is dense */
	uint64_t nties; /* for group_tasks.h */
} GroupReport;

typedef struct GroupHeader
{
	GroupReport report;
	GroupLayout layout;
} GroupHeader;

/*
 * A block on a GPU gathers rows in a cache of entries without heads.  An odd size
 * spreads those over the banks of shared memory, and each has a tag of 4 bytes.
 */
#define CACHE_BYTES 47000
#define CACHE_ENTRY_WORDS(cell_words) ((cell_words) | 1)
#define CACHE_ENTRIES(cell_words) \
	(CACHE_BYTES / (8 * CACHE_ENTRY_WORDS(cell_words) + 4) & ~3)

#define HEAD_WORDS(is_packed, key_words) ((is_packed) ? 1 : 1 + (key_words))

ROW_FN GroupHeader *
groups_header(KernelGroups groups)
{
	return ELEMENT(GroupHeader, groups.header, 0);
}

ROW_FN int
layout_head_words(const GroupLayout *layout, bool is_dense)
{
	return is_dense ? 0 : HEAD_WORDS(layout->is_packed, layout->key_words);
}

ROW_FN int
layout_entry_words(const GroupLayout *layout, bool is_dense)
{
	return layout_head_words(layout, is_dense) + layout->cell_words;
}

/* Adds one code to a key that began as zeros.  The place's words are passed apart. */
ROW_FN void
key_put(uint64_t *words, int nwords, GroupKey place, int128_t value, bool isnull)
{
	if (nwords == 2)
		words[0] =
			isnull ? 0
				   : wide_from(op_sub(int128_t, value, wide_value(place.base))).high;
	words[nwords - 1] |= (isnull ? 0 : (uint64_t) value - place.base.low)
						 << place.shift;
}

/* One key of an entry, from its head.  False if it is NULL. */
ROW_FN bool
key_get(const GroupLayout *layout, const uint64_t *head, int number, int128_t *value)
{
	GroupKey place = layout->keys[number];
	Wide	 code = {0, 0};

	if (layout->is_packed)
		code.low = (head[0] - 1) >> place.shift & ((1ULL << place.nbits) - 1);
	else
		code.low = ~head[place.word + place.nwords];
	if (place.nwords == 2)
		code.high = ~head[place.word + 1];
	*value = op_add(int128_t, wide_value(place.base), wide_value(code));
	return !place.nullable || (code.low | code.high) != 0;
}

ROW_FN uint64_t
key_hash(const uint64_t *key, int nwords)
{
	uint64_t hash = 0;

	for (int i = 0; i < nwords; i++)
		hash = mix(hash, key[i]);
	return hash ^ hash >> 32;
}

/* A word is written once, so an old value from a cache can only be zero. */
ROW_FN bool
head_has_key(const uint64_t *head, const uint64_t *key, int nwords)
{
	bool same = true;

	for (int i = 0; i < nwords; i++)
	{
		uint64_t word = PEEK(&head[1 + i]);

		if (word == 0)
		{
			word_fence();
			word = FRESH(&head[1 + i]);
		}
		same &= word == ~key[i];
	}
	return same;
}

/*
 * Finds or adds a key in a hashed table, and counts it in *nadded if it is new.
 * Returns its slot, or NO_SLOT after "max_probes".  No thread waits for another within
 * a round of the loop, so those of a warp cannot hold each other up.
 */
ROW_FN uint64_t
groups_locate(KernelGroups groups, int entry_words, const uint64_t *key, int key_words,
			  bool is_packed, uint64_t max_probes, uint32_t *nadded)
{
	uint64_t hash = key_hash(key, key_words);
	uint64_t tag = is_packed ? key[0] + 1 : hash | SIGN_BIT;
	uint64_t found = NO_SLOT;

	for (uint64_t probe = 0; found == NO_SLOT && probe < max_probes;)
	{
		uint64_t  slot = (hash + probe) & (groups.nslots - 1);
		uint64_t *head = ELEMENT(uint64_t, groups.entries, slot * entry_words);
		uint64_t  seen = PEEK(head);

		if (seen == 0 || (!is_packed && seen == HEAD_BUSY))
			seen = word_claim(head, is_packed ? tag : HEAD_BUSY);
		if (seen == 0 && !is_packed)
		{
			for (int i = 0; i < key_words; i++)
				word_publish(&head[1 + i], ~key[i]);
			word_fence();
			word_publish(head, tag);
		}
		*nadded += seen == 0;
		if (seen == 0 ||
			(seen == tag && (is_packed || head_has_key(head, key, key_words))))
			found = slot;
		probe += is_packed || seen != HEAD_BUSY;
	}
	return found;
}

/* Whoever makes a word wrap carries the one, so the order of adding is immaterial. */
ROW_FN void
words_add(uint64_t *words, int nwords, Cell cell)
{
	uint64_t parts[3] = {cell.value.low, cell.value.high, (uint64_t) cell.carry};
	bool	 carry = false;

	for (int i = 0; i < 3 && i < nwords; i++)
	{
		uint64_t part = parts[i] + carry;

		carry = part < parts[i];
		if (part != 0 && i == nwords - 1)
			word_increase(&words[i], part);
		else if (part != 0)
			carry = word_add(&words[i], part) + part < part;
	}
}

/*
 * The maximum of two-word values, changed under a lock.  It only grows and its low word
 * is written first, so a reader without the lock never sees more than it has been.
 */
ROW_CALL void
words_max(uint64_t *words, Wide value)
{
	for (bool locked = false, done = false; !done;)
	{
		uint64_t high = FRESH(&words[1]);

		if (high == value.high)
			word_fence();
		done =
			high > value.high || (high == value.high && FRESH(&words[0]) >= value.low);
		if (locked && !done)
		{
			word_store(&words[0], value.low);
			word_fence();
			word_store(&words[1], value.high);
			done = true;
		}
		if (!done)
			locked = word_claim(&words[2], 1) == 0;
		if (locked)
			word_fence();
		if (locked && done)
			word_store(&words[2], 0);
	}
}

ROW_FN void
words_apply_extreme(uint64_t *words, CellKind kind, int nwords, int128_t value)
{
	Wide biased = wide_from(kind == CELL_MIN ? ~value : value);

	if (value == wide_value(cell_empty(kind).value))
		return;
	if (nwords > 1)
	{
		biased.high ^= SIGN_BIT;
		words_max(words, biased);
	}
	else if (PEEK(words) < (biased.low ^ SIGN_BIT))
		word_max(words, biased.low ^ SIGN_BIT);
}

/* Merges a cell into its words of an entry. */
ROW_FN void
words_apply(uint64_t *words, CellKind kind, int nwords, Cell cell)
{
	if (kind == CELL_SUM)
		words_add(words, nwords, cell);
	else if (kind == CELL_FLOAT_SUM)
		word_add_float(words, cell_float(cell));
	else if (kind == CELL_FLOAT_PAIR)
	{
		double error =
			cell_pair_error(cell) +
			sum_error(word_add_float(words, cell_float(cell)), cell_float(cell));

		if (error != 0)
			word_add_float(&words[1], error);
	}
	else if (kind != CELL_OR)
		words_apply_extreme(words, kind, nwords, wide_value(cell.value));
	else if ((cell.value.low & ~PEEK(words)) != 0)
		word_or(words, cell.value.low);
}

ROW_FN double
word_float(const uint64_t *word)
{
	double value;

	memcpy(&value, word, sizeof(value));
	return value;
}

/* One cell of an entry whose count of rows is at "cells". */
ROW_FN Cell
cell_get(GroupCell place, const uint64_t *cells)
{
	const uint64_t *words = cells + place.word;
	Wide			wide = {words[0], place.nwords > 1 ? words[1] : 0};
	int128_t		value = place.nwords > 1 ? wide_value(wide) : (int64_t) wide.low;
	Cell			cell = cell_from_int(value);

	if (place.kind == CELL_FLOAT_SUM)
		return cell_from_float(word_float(words));
	if (place.kind == CELL_FLOAT_PAIR)
		return cell_from_pair(word_float(words), word_float(&words[1]));
	if (place.kind == CELL_SUM && place.nwords == 3)
		cell.carry = (int64_t) words[2];
	if (place.kind == CELL_SUM || place.kind == CELL_OR)
		return cell;

	if (value == 0)
		return cell_empty((CellKind) place.kind);
	wide.high ^= SIGN_BIT;
	value = place.nwords > 1 ? wide_value(wide) : (int64_t) (wide.low ^ SIGN_BIT);
	return cell_from_int(place.kind == CELL_MIN ? ~value : value);
}

#endif /* GPUQ6_GROUPS_H */
