/*
 * top_rows.c
 *	  ORDER BY and LIMIT over the many groups of a subquery.
 *
 * Such a query, say for the names of the ten best customers, has no aggregate of its
 * own.  Were only its subquery offloaded, all groups would come back for the backend to
 * join and sort.  So it is taken to group by each column that it uses, and to count.
 * The first n groups have the first n rows, and the node returns each as often as it
 * was counted.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "utils/fmgroids.h"

#include "pg/grouping.h"
#include "pg/top_rows.h"

static bool
reads_many_groups(const PlannerInfo *root)
{
	for (int relid = 1; relid < root->simple_rel_array_size; relid++)
	{
		const RelOptInfo *rel = root->simple_rel_array[relid];

		if (rel != NULL && rel->reloptkind == RELOPT_BASEREL && rel->subroot != NULL &&
			rel->rows > MIN_RANKED_GROUPS && gpuq6_only_groups(rel))
			return true;
	}
	return false;
}

static Aggref *
count_of_rows(void)
{
	Aggref *count = makeNode(Aggref);

	count->aggfnoid = F_COUNT_;
	count->aggtype = INT8OID;
	count->aggstar = true;
	count->aggkind = AGGKIND_NORMAL;
	count->location = -1;
	return count;
}

static const Path *
below_projection(const Path *path)
{
	return IsA(path, ProjectionPath) ? ((const ProjectionPath *) path)->subpath : path;
}

/*
 * The path whose rows are sorted.  NULL if another has them in order, and so might stop
 * early.
 */
static Path *
unsorted_path(const RelOptInfo *ordered)
{
	Path	 *unsorted = NULL;
	ListCell *cell;

	foreach(cell, ordered->pathlist)
	{
		const Path *path = below_projection(lfirst(cell));

		if (IsA(path, SortPath) && unsorted == NULL)
			unsorted = ((const SortPath *) path)->subpath;
		else if (!IsA(path, GatherMergePath) ||
				 !IsA(below_projection(((const GatherMergePath *) path)->subpath),
					  SortPath))
			return NULL;
	}
	return unsorted;
}

/* Says whether the rows of "input", which the query sorts, make such a candidate. */
bool
gpuq6_find_top_rows(PlannerInfo *root, RelOptInfo *input, RelOptInfo *ordered,
					Candidate *candidate)
{
	Path *stock;

	*candidate =
		(Candidate){.root = root, .scan = input, .offload.repeats_groups = true};
	if (IS_UPPER_REL(input) || root->rowMarks != NIL ||
		!gpuq6_limit_applies(candidate) || !reads_many_groups(root) ||
		(stock = unsorted_path(ordered)) == NULL)
		return false;

	/* The planner has freed those of its paths that were in order but cost too much. */
	input->pathlist = list_make1(stock);
	set_cheapest(input);

	candidate->aggrefs = list_make1(count_of_rows());
	candidate->output = fetch_upper_rel(root, UPPERREL_GROUP_AGG, NULL);
	candidate->output->pathlist = list_make1(stock);
	candidate->output->consider_parallel = input->consider_parallel;
	return !IS_DUMMY_REL(input) &&
		   contain_var_clause((Node *) stock->pathtarget->exprs);
}

/* Makes a path of the node's that can replace those of "ordered". */
Path *
gpuq6_sort_top_rows(PlannerInfo *root, RelOptInfo *ordered, Path *path)
{
	PathTarget *target = ((Path *) linitial(ordered->pathlist))->pathtarget;

	path = (Path *) create_sort_path(root, ordered, path, root->sort_pathkeys,
									 root->limit_tuples);
	return (Path *) create_projection_path(root, ordered, path, target);
}
