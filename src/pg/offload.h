/*
 * offload.h
 *	  An aggregate that the engine is to run, as a plan keeps it.
 *
 * The relations form a tree.  Each is scanned by a query of its own, which joins its
 * rows with those of its sides, and leaves the outcome on the device as a side of the
 * next.  The root's query aggregates instead.
 *
 * In the expressions, a Var's varno numbers a relation, and Params stand for the
 * arguments; see arguments.c.
 */
#ifndef GPUQ6_OFFLOAD_H
#define GPUQ6_OFFLOAD_H

#include "access/sysattr.h"
#include "nodes/primnodes.h"

#include "pg/cost.h"

/* A boolean attribute that is true, unless an outer join has made the row NULL. */
#define ROW_EXISTS_ATTRIBUTE FirstLowInvalidHeapAttributeNumber

#define MAX_OFFLOAD_RELS MAX_SIDE_PLACES

typedef enum OffloadRelKind
{
	REL_TABLE,
	REL_GROUPS, /* of another aggregate; the attributes are its targets */
	REL_STREAM	/* the rows of a stock plan; likewise */
} OffloadRelKind;

typedef struct OffloadRel
{
	List *table_relids; /* that have its rows, after the planner's pruning */
	List *quals;

	/* How it joins the relation whose side it is. */
	List *join_keys; /* equalities, whose second operand is of this side */
	List *conditions;
	List *filters; /* of what the join yields */

	List		   *sides; /* in the order in which they are joined */
	struct Offload *subquery;

	/* These are copied as bytes. */
	Estimate	   estimate;
	int			   varno;
	OffloadRelKind kind;
	Oid			   relid;
	int			   stream; /* its place among the node's custom_plans */
	JoinType	   join_type;
	bool		   is_selective; /* most rows have no match in it */
	NameData	   alias;

	/* For EXPLAIN: attributes of the scan tuple, or zero. */
	AttrNumber shown_filter;
	AttrNumber shown_condition;
	AttrNumber shown_after_join;
} OffloadRel;

typedef struct Offload
{
	List *keys;
	List *equalities; /* each key's operator; none to go by how values look */
	List *aggrefs;
	List *sets;		 /* for each grouping set, the numbers of its keys */
	List *groupings; /* the same for each GROUPING() */

	/* The query's keys, unless they are those above; see late_keys.c. */
	List *late_keys;	/* a Var numbers one of those */
	List *late_clauses; /* a SortGroupClause each, or NULL if it follows from others */

	/* For ranking, or all that a subquery has.  Here a Var numbers an output. */
	Expr *having;
	List *targets; /* that are computed from those */
	List *sort_keys;
	List *sort_clauses;
	List *limits; /* LIMIT and OFFSET, as far as they are there */

	OffloadRel *rel;

	/* These are copied as bytes. */
	bool keeps_ties; /* the sort keys do not say which rows are within the limit */
	bool has_many_groups;
	bool repeats_groups; /* by their count; see top_rows.c */
	bool hides_rows;
	bool stock_is_parallel;
} Offload;

/* How many of the node's columns are keys. */
static inline int
gpuq6_query_nkeys(const Offload *offload)
{
	return list_length(offload->late_keys != NIL ? offload->late_keys : offload->keys);
}

extern List	   *gpuq6_offload_rels(const Offload *offload);
extern List	   *gpuq6_offload_fields(Offload *offload);
extern List	   *gpuq6_offload_exprs(const Offload *offload);
extern List	   *gpuq6_pack_offload(const Offload *offload);
extern Offload *gpuq6_unpack_offload(List *list);

#endif /* GPUQ6_OFFLOAD_H */
