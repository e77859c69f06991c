/*
 * vector.c
 *	  One column's decoded values, until their range decides their codes.
 *
 * Almost all values are int64 and not NULL, and cost one store here and one
 * subtraction when packed.  The others are marked, and patched afterwards.
 * Memory comes from the current context, which must outlive the vector.
 */
#include "postgres.h"

#include "pg/columns.h"
#include "pg/vector.h"

#define FIRST_CAPACITY 4096

/* Further values of a segment get no code, which bounds a loader's memory. */
#define MAX_LOCAL_DICTIONARY_BYTES (128 << 20)

void
gpuq6_vector_init(Vector *vector, bool has_dictionary)
{
	*vector = (Vector){.piece.summary = SUMMARY_EMPTY};
	if (!has_dictionary)
		return;
	vector->dictionary = palloc0(sizeof(LocalDictionary));
	vector->dictionary->set.resize = gpuq6_resize;
}

void
gpuq6_vector_reset(Vector *vector)
{
	if (vector->marked)
		memset(vector->marks, MARK_NONE, vector->capacity);
	vector->marked = false;
	vector->piece = (PieceColumn){.summary = SUMMARY_EMPTY};
	if (vector->dictionary != NULL && vector->dictionary->set.count > 0)
	{
		string_set_clear(&vector->dictionary->set);
		memset(vector->dictionary->recent, 0, sizeof(vector->dictionary->recent));
	}
}

void
gpuq6_vector_reserve(Vector *vector, uint32 nrows)
{
	uint32 capacity = Max(vector->capacity, FIRST_CAPACITY);

	if (nrows <= vector->capacity)
		return;
	while (capacity < nrows)
		capacity *= 2;

	vector->values = gpuq6_resize(vector->values, capacity * sizeof(int64));
	vector->marks = gpuq6_resize(vector->marks, capacity);
	memset(vector->marks + vector->capacity, MARK_NONE, capacity - vector->capacity);
	if (vector->high != NULL)
		vector->high = gpuq6_resize(vector->high, capacity * sizeof(int64));
	vector->capacity = capacity;
}

void
gpuq6_vector_mark(Vector *vector, uint32 row, Mark mark)
{
	vector->values[row] = 0;
	vector->marks[row] = mark;
	vector->marked = true;
	vector->piece.summary.has_nulls |= mark == MARK_NULL;
	vector->piece.summary.has_unfit |= mark == MARK_UNFIT;
}

void
gpuq6_vector_set(Vector *vector, uint32 row, int128_t value)
{
	Range *range = &vector->piece.summary.range;

	if (value != (int64) value)
	{
		if (vector->high == NULL)
			vector->high = palloc(vector->capacity * sizeof(int64));
		vector->high[row] = (int64) (value >> 64);
		gpuq6_vector_mark(vector, row, MARK_WIDE);
	}
	vector->values[row] = (int64) value;
	*range = range_hull(*range, (Range){value, value});
}

/* Whether the dictionary will take a value of this length. */
bool
gpuq6_vector_has_room(const Vector *vector, size_t length)
{
	Strings strings = string_set_strings(&vector->dictionary->set);

	return length <= MAX_VALUE_BYTES &&
		   strings_size(&strings) < MAX_LOCAL_DICTIONARY_BYTES;
}

/* Returns the value's number, which the caller stores. */
uint32
gpuq6_vector_number(Vector *vector, const char *bytes, uint32 length)
{
	return string_set_add(&vector->dictionary->set, bytes, length,
						  string_set_hash(bytes, length));
}

/* Replaces each number by its code. */
void
gpuq6_vector_recode(Vector *vector, uint32 nrows, const uint32 *codes)
{
	uint32 min = PG_UINT32_MAX;
	uint32 max = 0;

	for (uint32 i = 0; i < vector->dictionary->set.count; i++)
	{
		min = Min(min, codes[i]);
		max = Max(max, codes[i]);
	}
	vector->piece.summary.range = (Range){min, max};
	for (uint32 i = 0; i < nrows; i++)
		vector->values[i] = codes[vector->values[i]];
}

#define PACK(T) \
	do \
	{ \
		T *restrict to = (T *) codes; \
\
		for (uint32 i = 0; i < nrows; i++) \
			to[i] = (T) values[i] - (T) base; \
		for (uint32 i = 0; vector->marked && i < nrows; i++) \
		{ \
			if (marks[i] == MARK_WIDE) \
				to[i] = (T) wide_value((Wide){values[i], vector->high[i]}) - (T) base; \
			else if (marks[i] != MARK_NONE) \
				to[i] = marks[i] == MARK_NULL ? CODE_NULL(T) : CODE_UNFIT(T); \
		} \
	} while (0)

void
gpuq6_vector_pack(const Vector *vector, uint32 nrows, int width, char *codes)
{
	const int64 *values = vector->values;
	const uint8 *marks = vector->marks;
	int128_t	 base = summary_base(&vector->piece.summary);

	if (width == sizeof(uint8))
		PACK(uint8);
	else if (width == sizeof(uint16))
		PACK(uint16);
	else if (width == sizeof(uint32))
		PACK(uint32);
	else if (width == sizeof(uint64))
		PACK(uint64);
	else
		PACK(uint128_t);
}
