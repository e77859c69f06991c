/*
 * vector.h
 *	  One column's decoded values, until their range decides their codes.
 */
#ifndef GPUQ6_VECTOR_H
#define GPUQ6_VECTOR_H

#include "common/protocol.h"

/* What a row is, if not simply its element of "values". */
typedef enum Mark
{
	MARK_NONE,
	MARK_NULL,
	MARK_UNFIT,
	MARK_WIDE /* its upper half is in "high" */
} Mark;

/* A value of at most 8 bytes with its header, and its number plus one. */
typedef struct ShortValue
{
	uint64 word;
	uint32 number;
} ShortValue;

#define SHORT_VALUE_BITS 8

/* The distinct values of a dictionary column, until the engine has given them codes. */
typedef struct LocalDictionary
{
	StringSet  set;
	ShortValue recent[1 << SHORT_VALUE_BITS];
} LocalDictionary;

/* Whoever writes "values" also extends piece.summary.range. */
typedef struct Vector
{
	int64			*values;
	uint8			*marks;
	int64			*high; /* allocated when first needed */
	uint32			 capacity;
	bool			 marked; /* whether any row is */
	PieceColumn		 piece;
	LocalDictionary *dictionary; /* if any, "values" are numbers in its set */
} Vector;

extern void	  gpuq6_vector_init(Vector *vector, bool has_dictionary);
extern void	  gpuq6_vector_reset(Vector *vector);
extern void	  gpuq6_vector_reserve(Vector *vector, uint32 nrows);
extern void	  gpuq6_vector_set(Vector *vector, uint32 row, int128_t value);
extern void	  gpuq6_vector_mark(Vector *vector, uint32 row, Mark mark);
extern bool	  gpuq6_vector_has_room(const Vector *vector, size_t length);
extern uint32 gpuq6_vector_number(Vector *vector, const char *bytes, uint32 length);
extern void	  gpuq6_vector_recode(Vector *vector, uint32 nrows, const uint32 *codes);
extern void	  gpuq6_vector_pack(const Vector *vector, uint32 nrows, int width,
								char *codes);

#endif /* GPUQ6_VECTOR_H */
