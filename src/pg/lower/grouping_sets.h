/*
 * grouping_sets.h
 *	  GROUPING SETS, ROLLUP, CUBE and GROUPING().
 */
#ifndef GPUQ6_GROUPING_SETS_H
#define GPUQ6_GROUPING_SETS_H

#include "pg/lower/output.h"

/* The key that has the number of a group's set. */
#define SET_KEY 0

extern IrKey gpuq6_lower_sets(Program *program, List *sets, int nkeys);
extern void	 gpuq6_lower_grouping(Program *program, List *keys);
extern bool	 gpuq6_set_is_empty(const Program *program, int set);

#endif /* GPUQ6_GROUPING_SETS_H */
