/*
 * merge.h
 *	  Making one base of the current pages of several segments.
 */
#ifndef GPUQ6_MERGE_H
#define GPUQ6_MERGE_H

#include "engine/resident.h"

typedef struct MergedColumn
{
	ColumnId id;
	int		 min_width;
} MergedColumn;

typedef struct MergeOrder
{
	uint32_t number;  /* of the range */
	Held	*sources; /* whose current pages are all of that; the first is preferred */
	int		 nsources;
	MergedColumn *columns;
	int			  ncolumns;
} MergeOrder;

extern Segment *merge_segments(const MergeOrder *order, Error *err);

#endif /* GPUQ6_MERGE_H */
