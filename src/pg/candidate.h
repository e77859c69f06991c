/*
 * candidate.h
 *	  What the planner has found out about an aggregate.
 */
#ifndef GPUQ6_CANDIDATE_H
#define GPUQ6_CANDIDATE_H

#include "nodes/pathnodes.h"

#include "pg/offload.h"

/* One of the relations in an aggregate's FROM. */
typedef struct Input
{
	RelOptInfo *rel;
	OffloadRel *offload;
	int depth; /* how many outer, semi and anti joins it is on the inner side of */

	/* Of a table, which may be within a subquery. */
	List *tables;  /* RelOptInfos that have its rows */
	List *columns; /* the subquery's TargetEntries in terms of the table, or NIL */

	struct Candidate *subquery; /* of groups */

	/* For EXPLAIN, as the query has them. */
	List *filter;
	List *condition;
	List *after_join;
} Input;

/* What an aggregate shares with those that feed it. */
typedef struct Planning
{
	PlannerInfo *root;
	Relids streamed; /* inputs of that query which have proved unfit for the device */
	const char *streaming_cause; /* the refusal due to the first of those */
	int			blamed;			 /* the one that a refusal is due to, or zero */
	List	   *late;		/* expressions in its keys that the backend is to compute */
	const char *late_cause; /* the refusal due to the first of those */
	Node	   *blamed_key; /* of the device's, as the query has it, or NULL */
	List	   *inputs;		/* in the order of their varnos */
	List	   *gates;		/* the quals that are one-time filters */
	List	   *arguments;
	bool		hides_rows; /* by row security or a security barrier */
} Planning;

typedef struct Candidate
{
	PlannerInfo *root;
	RelOptInfo	*scan;	  /* what it reads */
	List		*clauses; /* of GROUP BY or DISTINCT */
	bool		 is_distinct;
	List		*targets;
	List		*having;

	/* Unless it feeds another. */
	RelOptInfo *output;
	Path	   *stock;
	double		settled_us;

	List	 *keys;
	List	 *key_clauses; /* for each, NULL unless the query groups by it */
	List	 *device_keys; /* those, or what they are computed from */
	List	 *aggrefs;
	List	 *groupings;
	Estimate  estimate; /* as far as it is about the groups */
	Planning *planning;
	List	 *inputs;
	bool	  is_untranslatable;
	Offload	  offload;
} Candidate;

/* The values that the node makes of each group. */
static inline List *
gpuq6_candidate_outputs(const Candidate *candidate)
{
	return list_concat(list_concat_copy(candidate->keys, candidate->aggrefs),
					   candidate->groupings);
}

extern bool		   gpuq6_only_groups(const RelOptInfo *rel);
extern const char *gpuq6_describe_candidate(Candidate *candidate);
extern const char *gpuq6_describe_subquery(Planning *planning, Input *input);

#endif /* GPUQ6_CANDIDATE_H */
