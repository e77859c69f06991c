/*
 * top_rows.h
 *	  ORDER BY and LIMIT over the many groups of a subquery.
 */
#ifndef GPUQ6_TOP_ROWS_H
#define GPUQ6_TOP_ROWS_H

#include "pg/candidate.h"

extern bool	 gpuq6_find_top_rows(PlannerInfo *root, RelOptInfo *input,
								 RelOptInfo *ordered, Candidate *candidate);
extern Path *gpuq6_sort_top_rows(PlannerInfo *root, RelOptInfo *ordered, Path *path);

#endif /* GPUQ6_TOP_ROWS_H */
