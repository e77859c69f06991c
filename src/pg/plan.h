/*
 * plan.h
 *	  The GpuAggScan plan node.
 *
 * It is a CustomScan without a scan relation, whose fields hold:
 *
 *	custom_scan_tlist	the outputs, and for EXPLAIN an AND of the quals
 *	custom_exprs		the arguments
 *	custom_private		an Offload
 *	custom_plans		the stock plan, which has the same target list and HAVING
 */
#ifndef GPUQ6_PLAN_H
#define GPUQ6_PLAN_H

#include "nodes/pathnodes.h"
#include "nodes/plannodes.h"

#include "pg/cost.h"
#include "pg/input.h"

/* In the trees, Params stand for the arguments; see arguments.c. */
typedef struct Offload
{
	Oid	  relid;
	List *table_relids; /* that have its rows, after the planner's pruning */
	List *quals;
	List *promotable; /* for each qual, whether it may see hidden rows */
	List *keys;
	List
		*equalities; /* for each key its operator; none if it follows from the others */
	List *aggrefs;
	List *sets;		 /* for each grouping set, the numbers of its keys */
	List *groupings; /* the same for each GROUPING() */

	/* For ranking.  Here a Var numbers an output. */
	Expr *having;
	List *targets; /* that are computed from those */
	List *sort_keys;
	List *sort_clauses;
	List *limits; /* LIMIT and OFFSET, as far as they are there */

	/* These are copied as bytes. */
	Estimate estimate;
	bool	 keeps_ties; /* the sort keys do not say which rows are within the limit */
	bool	 hides_rows;
	bool	 stock_is_parallel;
} Offload;

/* What the planner has found out about an aggregate. */
typedef struct Candidate
{
	RelOptInfo *scan;  /* what it reads, perhaps a subquery... */
	Input		input; /* ...of this */
	RelOptInfo *output;
	List	   *tables;	 /* RelOptInfos */
	List	   *clauses; /* of GROUP BY or DISTINCT */
	bool		is_distinct;
	Path	   *stock;
	List	   *quals; /* of "scan", for EXPLAIN */
	List	   *keys;
	List	   *aggrefs;
	List	   *groupings;
	List	   *having;
	List	   *arguments;
	Offload		offload;
	double		settled_us;
} Candidate;

/* The values that the node makes of each group. */
static inline List *
gpuq6_candidate_outputs(const Candidate *candidate)
{
	return list_concat(list_concat_copy(candidate->keys, candidate->aggrefs),
					   candidate->groupings);
}

extern Path	  *gpuq6_create_path(const Candidate *candidate);
extern Offload gpuq6_plan_offload(const CustomScan *plan);

#endif /* GPUQ6_PLAN_H */
