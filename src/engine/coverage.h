/*
 * coverage.h
 *	  How a query's pages divide into resident ones and work for loaders.
 */
#ifndef GPUQ6_COVERAGE_H
#define GPUQ6_COVERAGE_H

#include "engine/batch.h"
#include "engine/request.h"

/* Immutable. */
typedef struct Coverage
{
	RefCount refs;

	/* What it was made for. */
	uint32_t	npages;
	uint32_t	nruns;
	VisibleRun *runs;
	int			ncolumns;
	ColumnId	columns[IR_MAX_COLUMNS];

	Batch	 *batches;
	uint64_t  pages_resident; /* in those */
	LoadTask *tasks;
	Offer	  offer; /* only the counts of tasks and pages */
} Coverage;

extern Coverage *coverage_create(const TableAccess *access, const ColumnSet *columns,
								 Segment *const *segments, Error *err);
extern bool		 coverage_is_of(const Coverage *coverage, const ColumnSet *columns);
extern bool coverage_has_pages_of(const Coverage *coverage, const TableAccess *access);
extern void coverage_release(Coverage *coverage);
extern bool segment_has_columns(const Segment *segment, const ColumnSet *columns);

#endif /* GPUQ6_COVERAGE_H */
