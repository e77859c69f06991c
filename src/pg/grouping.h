/*
 * grouping.h
 *	  What a query wants of its groups: keys, aggregates, and perhaps a limit.
 */
#ifndef GPUQ6_GROUPING_H
#define GPUQ6_GROUPING_H

#include "pg/plan.h"

extern const char *gpuq6_find_outputs(PlannerInfo *root, Candidate *candidate);
extern void		   gpuq6_find_ranking(PlannerInfo *root, Candidate *candidate);
extern bool gpuq6_limit_applies(const PlannerInfo *root, const Candidate *candidate);

#endif /* GPUQ6_GROUPING_H */
