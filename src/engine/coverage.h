/*
 * coverage.h
 *	  How a query's pages divide into resident ones and work for loaders.
 */
#ifndef GPUQ6_COVERAGE_H
#define GPUQ6_COVERAGE_H

#include "engine/batch.h"
#include "engine/request.h"

/* What a table holds at one moment; see table.h. */
typedef struct Holdings
{
	Held	*held;
	uint32_t nbases;
	uint32_t npatches;
} Holdings;

/* The pages of one range that have to be read. */
typedef struct Lack
{
	uint32_t number;
	bool	 is_patched; /* together with those of other ranges */
	PageSet	 pages;
	PageSet	 wanted; /* of those, the ones that are not resident for any view */
} Lack;

/* Immutable. */
typedef struct Coverage
{
	RefCount refs;

	/* What it was made for. */
	uint32_t npages;
	int		 ncolumns;
	ColumnId columns[IR_MAX_COLUMNS];

	Batch	*batches;
	uint64_t pages_resident; /* in those */
	uint64_t pages_on_host;	 /* of those, with any column */
	Offer	 offer;			 /* only the counts of tasks and pages */
	uint32_t nlacks;
	Lack	*lacks; /* the patched ones last */
} Coverage;

extern Coverage *coverage_create(const TableAccess *access, const ColumnSet *columns,
								 const Holdings *holdings, Error *err);
extern uint32_t coverage_task(const Coverage *coverage, uint32_t first, LoadTask *task);
extern bool		coverage_is_of(const Coverage *coverage, const ColumnSet *columns);
extern void		coverage_release(Coverage *coverage);

#endif /* GPUQ6_COVERAGE_H */
