/*
 * estimate.h
 *	  How much work a query is, as far as the planner knows.
 */
#ifndef GPUQ6_ESTIMATE_H
#define GPUQ6_ESTIMATE_H

#include "pg/candidate.h"
#include "pg/lower/program.h"

extern void	  gpuq6_estimate_groups(Candidate *candidate, double nreturned);
extern void	  gpuq6_estimate_stock(Candidate *candidate);
extern void	  gpuq6_estimate_engine(Candidate *candidate, const Program *top);
extern double gpuq6_estimate_settled(const Candidate *candidate, int cpu_threads);
extern bool	  gpuq6_hinders_parallel_scan(const Candidate *candidate);

#endif /* GPUQ6_ESTIMATE_H */
