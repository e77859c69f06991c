/*
 * batch.h
 *	  Pieces that one launch can scan, described on the device.
 */
#ifndef GPUQ6_BATCH_H
#define GPUQ6_BATCH_H

#include "codegen/facts.h"
#include "engine/bounds.h"
#include "engine/resident.h"

/* A query's columns in one table, with all that each has been seen to hold. */
typedef struct ColumnSet
{
	int		  count;
	ColumnId *ids;
	Summary	 *summaries;
} ColumnSet;

/* The pages of a segment that one query may use. */
typedef struct Piece
{
	Segment			*segment;
	const ColumnSet *columns;
	PageSet			 pages;
} Piece;

/*
 * Immutable.  It holds its pieces' segments, or the batches that it was combined
 * from.
 */
typedef struct Batch
{
	RefCount	   refs;
	struct Batch  *next; /* of the same pieces, with other widths */
	int			   ncolumns;
	uint32_t	   npieces;
	uint64_t	   nrows;
	Segment		 **segments;
	uint32_t	   nparts;
	struct Batch **parts;
	KernelPiece	  *pieces; /* as on the device */
	KernelColumn  *columns;
	Range		  *ranges;	/* [piece][column]: where values may be */
	Range		  *common;	/* [column]: the intersection of those */
	Range		  *held;	/* [column]: of the values that have a code */
	ColumnFormat  *formats; /* [column] */
	KernelScan	   scan;	/* of all pieces; scan.pieces is the one allocation */
} Batch;

extern bool		batches_create(Piece *pieces, uint32_t npieces, Batch **batches,
							   Error *err);
extern bool		batches_combine(Batch **parts, uint32_t nparts, Batch **batches,
								Error *err);
extern void		batches_release(Batch *batches);
extern void		batch_release(Batch *batch);
extern bool		batch_may_skip(const Batch *batch, const Bound *bounds, int nbounds);
extern uint32_t batch_select(const Batch *batch, const Bound *bounds, int nbounds,
							 uint32_t *selection);

#endif /* GPUQ6_BATCH_H */
