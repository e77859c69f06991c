/*
 * stock_time.c
 *	  How long the stock plan would take.
 *
 * Times are in microseconds; cost.c says why, and where the constants come from.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/paths.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "pg/grouping.h"
#include "pg/plan.h"
#include "pg/stock_time.h"

#define STOCK_PAGE_US 0.3
#define STOCK_ROW_US 0.028
#define STOCK_ATTRIBUTE_US 0.004
#define STOCK_AGGREGATE_US 0.008
#define STOCK_NUMERIC_AGGREGATE_US 0.03
#define STOCK_DISTINCT_US 0.08
#define STOCK_KEY_US 0.03
#define STOCK_GROUP_US 0.15
#define STOCK_RANKED_ROW_US 0.05

/* The leader's time for each row that workers send, and for each of their groups. */
#define STOCK_GATHERED_ROW_US 0.05
#define STOCK_GATHERED_GROUP_US 0.25

/*
 * For each row that enters or leaves a join, and for each new scan of its inner side.
 */
#define STOCK_JOIN_ROW_US 0.025
#define STOCK_RESCAN_US 0.7

/* For each row that such a scan fetches by an index. */
#define STOCK_FETCH_US 0.15

/* A tuple is deformed up to the last attribute that is needed. */
static bool
find_last_attribute(Node *node, int *last)
{
	if (node == NULL)
		return false;
	if (IsA(node, RestrictInfo))
		return find_last_attribute((Node *) ((RestrictInfo *) node)->clause, last);
	if (IsA(node, Var))
		*last = Max(*last, ((Var *) node)->varattno);
	return expression_tree_walker(node, find_last_attribute, last);
}

/*
 * Between two parameters the planner expects a row in 200.  Those of a query that
 * aggregates are more likely to be a month or so apart.
 */
#define PARAMETER_RANGE_FACTOR 20

static bool
has_parameter(Node *node, void *context)
{
	if (node != NULL && IsA(node, Param))
		return ((Param *) node)->paramkind == PARAM_EXTERN;
	return expression_tree_walker(node, has_parameter, context);
}

static bool
scans_unknown_range(const Path *path)
{
	int		  nlimits = 0;
	bool	  is_unknown = false;
	ListCell *cell;

	foreach(cell, path->parent->baserestrictinfo)
	{
		Node *clause = (Node *) lfirst_node(RestrictInfo, cell)->clause;
		Oid	  estimator =
			  IsA(clause, OpExpr) ? get_oprrest(((OpExpr *) clause)->opno) : InvalidOid;

		if (estimator == F_SCALARLTSEL || estimator == F_SCALARLESEL ||
			estimator == F_SCALARGTSEL || estimator == F_SCALARGESEL)
		{
			nlimits++;
			is_unknown |= has_parameter(clause, NULL);
		}
	}
	return nlimits > 1 && is_unknown;
}

static double
path_rows(const Path *path)
{
	return path->param_info != NULL ? path->param_info->ppi_rows : path->parent->rows;
}

/* Of a scan that has no parameters from a join: the rows that its filter then tests. */
static double
fetched_rows(const Path *path)
{
	const RelOptInfo *scan = path->parent;
	Selectivity		  share;
	Cost			  cost;

	if (IsA(path, IndexPath))
		share = ((const IndexPath *) path)->indexselectivity;
	else if (IsA(path, BitmapHeapPath))
		cost_bitmap_tree_node(((const BitmapHeapPath *) path)->bitmapqual, &cost,
							  &share);
	else
		return scan->rows;
	if (scans_unknown_range(path))
		share = Min(share * PARAMETER_RANGE_FACTOR, 1);
	return share * scan->tuples;
}

static double
serial_scan_us(const Path *path)
{
	const RelOptInfo *scan = path->parent;
	bool			  reads_all = path->pathtype == T_SeqScan;
	int				  for_quals = 0;
	int				  for_outputs = 0;
	double			  passing_row_us;

	if (reads_all)
		find_last_attribute((Node *) scan->baserestrictinfo, &for_quals);
	if (path->pathtype != T_IndexOnlyScan)
		find_last_attribute((Node *) scan->reltarget->exprs, &for_outputs);
	passing_row_us = Max(for_outputs - for_quals, 0) * STOCK_ATTRIBUTE_US;

	if (!reads_all)
		return path->param_info != NULL
				   ? path_rows(path) * (passing_row_us + STOCK_FETCH_US)
				   : fetched_rows(path) * (passing_row_us + STOCK_ROW_US);
	return scan->pages * STOCK_PAGE_US +
		   scan->tuples * (STOCK_ROW_US + for_quals * STOCK_ATTRIBUTE_US) +
		   scan->rows * passing_row_us;
}

static List *
inputs_of(const Path *path)
{
	switch (nodeTag(path))
	{
#define ONE_INPUT(Type) \
	case T_##Type: \
		return list_make1(((const Type *) path)->subpath)
		ONE_INPUT(AggPath);
		ONE_INPUT(GatherMergePath);
		ONE_INPUT(GatherPath);
		ONE_INPUT(GroupPath);
		ONE_INPUT(GroupingSetsPath);
		ONE_INPUT(LimitPath);
		ONE_INPUT(MaterialPath);
		ONE_INPUT(MemoizePath);
		ONE_INPUT(ProjectionPath);
		ONE_INPUT(SubqueryScanPath);
		ONE_INPUT(UniquePath);
		ONE_INPUT(UpperUniquePath);
		ONE_INPUT(WindowAggPath);
		case T_IncrementalSortPath:
		case T_SortPath:
			return list_make1(((const SortPath *) path)->subpath);
		case T_AppendPath:
			return ((const AppendPath *) path)->subpaths;
		case T_MergeAppendPath:
			return ((const MergeAppendPath *) path)->subpaths;
		default:
			return NIL;
	}
}

static double
join_us(const JoinPath *join, int *nworkers)
{
	const Path *inner = join->innerjoinpath;
	double		nouter = path_rows(join->outerjoinpath);
	double		ninner = path_rows(inner);
	double		inner_us = gpuq6_path_us(inner, nworkers);

	if (IsA(join, NestPath) && IsA(inner, MaterialPath))
		ninner *= nouter;
	else if (IsA(join, NestPath))
		inner_us =
			(inner_us + STOCK_RESCAN_US) *
			(IsA(inner, MemoizePath) ? Min(nouter, inner->parent->tuples) : nouter);
	return gpuq6_path_us(join->outerjoinpath, nworkers) + inner_us +
		   (nouter + ninner + path_rows(&join->path)) * STOCK_JOIN_ROW_US;
}

/* It may have fewer workers than a scan below it could use. */
static double
gather_us(const Path *gather, const Path *input, int *nworkers)
{
	int own = IsA(gather, GatherPath) ? ((const GatherPath *) gather)->num_workers
									  : ((const GatherMergePath *) gather)->num_workers;

	*nworkers = Max(*nworkers, own);
	return gpuq6_parallel_us(gpuq6_path_us(input, NULL), own) +
		   (IS_UPPER_REL(input->parent) ? 0 : path_rows(input) * STOCK_GATHERED_ROW_US);
}

/*
 * For scanning and joining alone.  Raises *nworkers to those of the path, or takes it to
 * have none if that is NULL.  A MinMaxAggPath reads one index entry each.
 */
double
gpuq6_path_us(const Path *path, int *nworkers)
{
	List	 *inputs = inputs_of(path);
	double	  total_us = 0;
	ListCell *cell;

	check_stack_depth();
	if (gpuq6_path_candidate(path) != NULL)
		return gpuq6_path_candidate(path)->settled_us;
	if (IsA(path, NestPath) || IsA(path, MergePath) || IsA(path, HashPath))
		return join_us((const JoinPath *) path, nworkers);
	if (nworkers != NULL && (IsA(path, GatherPath) || IsA(path, GatherMergePath)))
		return gather_us(path, linitial(inputs), nworkers);
	if (inputs == NIL)
		return IS_UPPER_REL(path->parent) ? 0 : serial_scan_us(path);
	foreach(cell, inputs)
		total_us += gpuq6_path_us(lfirst(cell), nworkers);
	return total_us;
}

static double
aggregated_row_us(const Candidate *candidate)
{
	double	  row_us = list_length(candidate->keys) * STOCK_KEY_US;
	ListCell *cell;

	foreach(cell, candidate->aggrefs)
	{
		const Aggref *aggref = lfirst(cell);

		row_us += aggref->aggdistinct != NIL ? STOCK_DISTINCT_US
				  : list_member_oid(aggref->aggargtypes, NUMERICOID)
					  ? STOCK_NUMERIC_AGGREGATE_US
					  : STOCK_AGGREGATE_US;
	}
	return row_us * Max(list_length(candidate->offload.sets), 1);
}

static bool
sorts_all_rows(const Path *path)
{
	List *inputs = inputs_of(path);

	return IsA(path, SortPath) ||
		   (list_length(inputs) == 1 && sorts_all_rows(linitial(inputs)));
}

/*
 * Whether the stock plan can stop early: it has its groups in order, and a few will
 * do.
 */
static bool
stops_early(const Candidate *candidate, double ngroups)
{
	const PlannerInfo *root = candidate->root;
	ListCell		  *cell;
	double wanted = root->tuple_fraction >= 1 ? root->tuple_fraction / ngroups
											  : root->tuple_fraction;

	if (!gpuq6_limit_applies(candidate) || wanted <= 0)
		return false;
	foreach(cell, candidate->output->pathlist)
	{
		const Path *path = lfirst(cell);

		if (pathkeys_contained_in(root->sort_pathkeys, path->pathkeys) &&
			!sorts_all_rows(path) &&
			path->startup_cost + wanted * (path->total_cost - path->startup_cost) <
				candidate->stock->total_cost / 2)
			return true;
	}
	return false;
}

/* Workers cannot share grouping sets, nor an aggregate with DISTINCT. */
static bool
aggregates_in_leader(const Path *stock)
{
	return IsA(stock, GroupingSetsPath) ||
		   (IsA(stock, AggPath) &&
			((const AggPath *) stock)->aggsplit == AGGSPLIT_SIMPLE);
}

/*
 * The candidate's groups have been estimated.  The planner takes the columns of a
 * composite key to be independent, so if the joins have been ordered here their rows
 * count too.
 */
double
gpuq6_stock_us(const Candidate *candidate)
{
	const Estimate *estimate = &candidate->estimate;
	int				nworkers = 0;
	double			path_us = gpuq6_path_us(candidate->stock, &nworkers);
	double aggregating_us = candidate->scan->rows * aggregated_row_us(candidate);
	double group_us = STOCK_GROUP_US;
	double shared_us = 0; /* among the processes */

	if (IS_JOIN_REL(candidate->scan) && candidate->offload.rel != NULL)
		shared_us =
			Max(candidate->offload.rel->estimate.nrows - candidate->scan->rows, 0) *
			(aggregated_row_us(candidate) +
			 2 * STOCK_JOIN_ROW_US * list_length(candidate->inputs));
	if (candidate->keys != NIL && stops_early(candidate, estimate->planned_groups))
		return 0;
	if (IsA(candidate->stock, MinMaxAggPath))
		return path_us;
	if (candidate->offload.repeats_groups)
		return path_us + candidate->scan->rows * STOCK_RANKED_ROW_US;
	if (nworkers == 0 || aggregates_in_leader(candidate->stock))
		path_us += aggregating_us;
	else
	{
		shared_us += aggregating_us;
		group_us += STOCK_GATHERED_GROUP_US;
	}
	return path_us + shared_us / gpuq6_count_processes(nworkers) +
		   (estimate->ngroups - 1) * group_us;
}
