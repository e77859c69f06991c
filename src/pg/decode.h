/*
 * decode.h
 *	  From the tuples of a heap page to vectors.
 */
#ifndef GPUQ6_DECODE_H
#define GPUQ6_DECODE_H

#include "nodes/pg_list.h"

#include "pg/vector.h"
#include "pg/visibility.h"

typedef struct Decoder Decoder;

extern Decoder *gpuq6_decoder_create(TupleDesc desc, const ColumnKey *columns,
									 int ncolumns, List *derivations);
extern void gpuq6_decode_page(Decoder *decoder, const PageRows *rows, Vector *vectors,
							  uint32 first_row, const char *next_page);

#endif /* GPUQ6_DECODE_H */
