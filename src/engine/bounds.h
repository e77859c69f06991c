/*
 * bounds.h
 *	  What a filter demands of single columns, for skipping segments.
 */
#ifndef GPUQ6_BOUNDS_H
#define GPUQ6_BOUNDS_H

#include "common/ir.h"
#include "common/segment.h"

/* No row passes unless the column is in the range, or has no code. */
typedef struct Bound
{
	int	  column;
	Range range;
} Bound;

extern int bounds_derive(const IrPlan *plan, IrRef filter, const Wide *args,
						 Bound *bounds);

#endif /* GPUQ6_BOUNDS_H */
