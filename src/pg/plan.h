/*
 * plan.h
 *	  The GpuAggScan plan node.
 *
 * It is a CustomScan without a scan relation, whose fields hold:
 *
 *	custom_scan_tlist	the outputs, and then the relations' clauses for EXPLAIN
 *	custom_exprs		the arguments
 *	custom_private		an Offload
 *	custom_plans		the stock plan, which has the same target list and HAVING; and
 *						then the plans that are streamed
 */
#ifndef GPUQ6_PLAN_H
#define GPUQ6_PLAN_H

#include "pg/candidate.h"

extern Path			   *gpuq6_create_path(const Candidate *candidate);
extern const Candidate *gpuq6_path_candidate(const Path *path);

#endif /* GPUQ6_PLAN_H */
