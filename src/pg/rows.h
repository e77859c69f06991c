/*
 * rows.h
 *	  Holding a result until it is whole.
 */
#ifndef GPUQ6_ROWS_H
#define GPUQ6_ROWS_H

#include "executor/tuptable.h"

typedef struct Rows Rows;

extern Rows *gpuq6_rows_create(TupleDesc desc);
extern void	 gpuq6_rows_put(Rows *rows, const NullableDatum *values);
extern void	 gpuq6_rows_get(Rows *rows, TupleTableSlot *slot);
extern void	 gpuq6_rows_free(Rows *rows);

#endif /* GPUQ6_ROWS_H */
