/*
 * plan.h
 *	  The GpuAggScan plan node.
 *
 * It is a CustomScan without a scan relation, whose fields hold:
 *
 *	custom_scan_tlist	the bare Aggrefs; then, for EXPLAIN alone, an AND of the quals
 *	custom_exprs		the arguments
 *	custom_private		an Offload
 *	custom_plans		the stock plan, which has the same target list and HAVING
 */
#ifndef GPUQ6_PLAN_H
#define GPUQ6_PLAN_H

#include "nodes/pathnodes.h"
#include "nodes/plannodes.h"

#include "pg/cost.h"

/* In the trees, Params stand for the arguments; see arguments.c. */
typedef struct Offload
{
	Oid		 relid;
	List	*quals;
	List	*promotable; /* for each qual, whether it may see hidden rows */
	List	*aggrefs;
	Estimate estimate;
	bool	 stock_is_parallel;
} Offload;

/* What the planner has found out about an aggregate. */
typedef struct Candidate
{
	RelOptInfo *scan;
	Path	   *stock;
	List	   *quals; /* in the order in which the executor would test them */
	List	   *aggrefs;
	List	   *having;
	List	   *arguments;
	Offload		offload;
	double		settled_us;
} Candidate;

extern Path	  *gpuq6_create_path(RelOptInfo *grouped, const Candidate *candidate);
extern Offload gpuq6_plan_offload(const CustomScan *plan);

#endif /* GPUQ6_PLAN_H */
