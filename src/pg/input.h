/*
 * input.h
 *	  Finding the table that an aggregate reads, through the subqueries around it.
 */
#ifndef GPUQ6_INPUT_H
#define GPUQ6_INPUT_H

#include "nodes/pathnodes.h"

typedef struct Input
{
	PlannerInfo *root; /* of the query that scans the table */
	RelOptInfo	*scan;
	bool		 hides_rows; /* by row security or a security barrier */

	/* In terms of the table, and in the order in which they are to be tested. */
	List *quals;
	List *promotable; /* for each, whether it may see hidden rows */
	List *gates;	  /* those that are one-time filters */

	List *columns; /* the TargetEntries of the outermost subquery, likewise; or NIL */
} Input;

extern const char *gpuq6_find_input(PlannerInfo *root, RelOptInfo *rel, Input *input);
extern List		  *gpuq6_over_table(const Input *input, List *exprs);

#endif /* GPUQ6_INPUT_H */
