/*
 * vector.c
 *	  One column's decoded values, until their range decides their codes.
 *
 * Almost all values are int64 and not NULL, and cost one store here and one
 * subtraction when packed.  The others are marked, and patched afterwards.
 * Memory comes from the current context, which must outlive the vector.
 */
#include "postgres.h"

#include "pg/vector.h"

#define FIRST_CAPACITY 4096

/* Empties the vector.  One that is all zeros can be reset too. */
void
gpuq6_vector_reset(Vector *vector)
{
	if (vector->marked)
		memset(vector->marks, MARK_NONE, vector->capacity);
	vector->marked = false;
	vector->piece = (PieceColumn){.summary = SUMMARY_EMPTY};
}

static void *
resize(void *array, size_t size_bytes)
{
	return array == NULL ? palloc(size_bytes) : repalloc(array, size_bytes);
}

void
gpuq6_vector_reserve(Vector *vector, uint32 nrows)
{
	uint32 capacity = Max(vector->capacity, FIRST_CAPACITY);

	if (nrows <= vector->capacity)
		return;
	while (capacity < nrows)
		capacity *= 2;

	vector->values = resize(vector->values, capacity * sizeof(int64));
	vector->marks = resize(vector->marks, capacity);
	memset(vector->marks + vector->capacity, MARK_NONE, capacity - vector->capacity);
	if (vector->high != NULL)
		vector->high = resize(vector->high, capacity * sizeof(int64));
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
				to[i] = \
					(T) wide_value((Wide){values[i], vector->high[first_row + i]}) - \
					(T) base; \
			else if (marks[i] != MARK_NONE) \
				to[i] = marks[i] == MARK_NULL ? CODE_NULL(T) : CODE_UNFIT(T); \
		} \
	} while (0)

/* Writes the codes of some rows, relative to the base of the whole vector. */
void
gpuq6_vector_pack(const Vector *vector, uint32 first_row, uint32 nrows, int width,
				  char *codes)
{
	const int64 *values = vector->values + first_row;
	const uint8 *marks = vector->marks + first_row;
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
