/*
 * grouping.h
 *	  What a query wants of its groups: keys, aggregates, and perhaps a limit.
 */
#ifndef GPUQ6_GROUPING_H
#define GPUQ6_GROUPING_H

#include "pg/candidate.h"

extern const char *gpuq6_find_outputs(Candidate *candidate);
extern void		   gpuq6_find_results(Candidate *candidate);
extern void		   gpuq6_find_ranking(Candidate *candidate);
extern bool		   gpuq6_limit_applies(const Candidate *candidate);

#endif /* GPUQ6_GROUPING_H */
