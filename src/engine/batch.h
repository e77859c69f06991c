/*
 * batch.h
 *	  Pieces that one launch can scan, described on the device.
 */
#ifndef GPUQ6_BATCH_H
#define GPUQ6_BATCH_H

#include "codegen/facts.h"
#include "engine/bounds.h"
#include "engine/resident.h"

/* The pages of a segment that one query may use. */
typedef struct Piece
{
	Segment *segment;
	PageSet	 pages;
} Piece;

/* A query's columns, with all that each has been seen to hold. */
typedef struct ColumnSet
{
	int		 count;
	ColumnId ids[IR_MAX_COLUMNS];
	Summary	 summaries[IR_MAX_COLUMNS];
} ColumnSet;

/* Immutable.  It holds its pieces' segments. */
typedef struct Batch
{
	RefCount	  refs;
	struct Batch *next; /* of the same pieces, with other widths */
	int			  ncolumns;
	uint32_t	  npieces;
	Segment		**segments;
	Range		 *ranges;  /* [piece][column]: where values may be */
	Range		 *common;  /* [column]: the intersection of those */
	ColumnFormat *formats; /* [column] */
	KernelScan	  scan;	   /* of all pieces; scan.pieces is the one allocation */
} Batch;

extern bool batches_create(Piece *pieces, uint32_t npieces, const ColumnSet *columns,
						   Batch **batches, Error *err);
extern void batches_release(Batch *batches);
extern void batch_release(Batch *batch);
extern bool batch_may_skip(const Batch *batch, const Bound *bounds, int nbounds);
extern uint32_t batch_select(const Batch *batch, const Bound *bounds, int nbounds,
							 uint32_t *selection);

#endif /* GPUQ6_BATCH_H */
