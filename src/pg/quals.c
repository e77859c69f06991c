/*
 * quals.c
 *	  The order in which a table's quals are tested.
 *
 * A fault counts only on rows that pass the earlier quals, so security quals come
 * first, or a fallback would reveal hidden rows.  The rest is much as in
 * order_qual_clauses(), except that arguments cost nothing: that gives a generic
 * plan the shape, and the kernel, of the custom plans before it.
 */
#include "postgres.h"

#include "optimizer/cost.h"

#include "pg/arguments.h"
#include "pg/quals.h"

typedef struct Qual
{
	RestrictInfo *restriction;
	Cost		  cost;
	int			  position;
} Qual;

static int
compare_quals(const void *left, const void *right)
{
	const Qual *a = left;
	const Qual *b = right;

	if (a->restriction->security_level != b->restriction->security_level)
		return a->restriction->security_level < b->restriction->security_level ? -1 : 1;
	if (a->cost != b->cost)
		return a->cost < b->cost ? -1 : 1;
	return a->position - b->position;
}

List *
gpuq6_order_quals(PlannerInfo *root, RelOptInfo *scan)
{
	int	  count = list_length(scan->baserestrictinfo);
	Qual *quals = palloc(count * sizeof(Qual));
	List *clauses = NIL;

	for (int i = 0; i < count; i++)
	{
		RestrictInfo *restriction =
			list_nth_node(RestrictInfo, scan->baserestrictinfo, i);
		List	*arguments = NIL;
		QualCost cost;

		cost_qual_eval_node(
			&cost, gpuq6_extract_arguments((Node *) restriction->clause, &arguments),
			root);
		quals[i] = (Qual){restriction, cost.per_tuple, i};
	}
	qsort(quals, count, sizeof(Qual), compare_quals);

	for (int i = 0; i < count; i++)
		clauses = lappend(clauses, quals[i].restriction->clause);
	return clauses;
}
