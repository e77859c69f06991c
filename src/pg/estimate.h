/*
 * estimate.h
 *	  How much work a query is, as far as the planner knows.
 */
#ifndef GPUQ6_ESTIMATE_H
#define GPUQ6_ESTIMATE_H

#include "pg/lower/program.h"
#include "pg/plan.h"

extern void gpuq6_estimate_stock(PlannerInfo *root, Candidate *candidate);
extern void gpuq6_estimate_engine(PlannerInfo *root, Candidate *candidate,
								  const Program *program);
extern bool gpuq6_hinders_parallel_scan(PlannerInfo *root, const Candidate *candidate);

#endif /* GPUQ6_ESTIMATE_H */
