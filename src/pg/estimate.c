/*
 * estimate.c
 *	  How much work a query is, as far as the planner knows.
 *
 * Times are in microseconds; cost.c says why, and where the constants come from.
 */
#include "postgres.h"

#include <math.h>

#include "access/table.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/tlist.h"
#include "utils/rel.h"
#include "utils/selfuncs.h"

#include "pg/columns.h"
#include "pg/estimate.h"
#include "pg/grouping.h"
#include "pg/visibility.h"

#define STOCK_PAGE_US 0.3
#define STOCK_ROW_US 0.028
#define STOCK_ATTRIBUTE_US 0.004
#define STOCK_AGGREGATE_US 0.008
#define STOCK_NUMERIC_AGGREGATE_US 0.03
#define STOCK_DISTINCT_US 0.08
#define STOCK_KEY_US 0.03
#define STOCK_GROUP_US 0.1

/* For each group that the backend finishes, and for each of its values. */
#define RESULT_ROW_US 0.06
#define RESULT_VALUE_US 0.04
#define SORT_COMPARISON_US 0.01

/*
 * For each value of a dictionary: a loader's lookup, the engine's, and the
 * backend's call.
 */
#define LOCAL_VALUE_US 0.01
#define ENCODE_VALUE_US 0.08

/* For each table of a partitioned one. */
#define TABLE_US 8.0

/* So many cost too little for an overestimate to matter. */
#define FEW_GROUPS 1000

/* What ranking leaves beyond the limit. */
#define SPARE_GROUPS 2048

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

static double
serial_scan_us(const Path *path, const Candidate *candidate)
{
	const RelOptInfo *scan = path->parent;
	bool			  reads_all = path->pathtype == T_SeqScan;
	int				  for_quals = 0;
	int				  for_outputs = 0;
	double			  passing_row_us = list_length(candidate->keys) * STOCK_KEY_US;
	ListCell		 *cell;

	if (reads_all)
		find_last_attribute((Node *) scan->baserestrictinfo, &for_quals);
	if (path->pathtype != T_IndexOnlyScan)
		find_last_attribute((Node *) list_make2(candidate->keys, candidate->aggrefs),
							&for_outputs);

	passing_row_us += Max(for_outputs - for_quals, 0) * STOCK_ATTRIBUTE_US;
	foreach(cell, candidate->aggrefs)
	{
		const Aggref *aggref = lfirst(cell);

		passing_row_us += aggref->aggdistinct != NIL ? STOCK_DISTINCT_US
						  : list_member_oid(aggref->aggargtypes, NUMERICOID)
							  ? STOCK_NUMERIC_AGGREGATE_US
							  : STOCK_AGGREGATE_US;
	}
	passing_row_us *= Max(list_length(candidate->offload.sets), 1);
	if (!reads_all)
		return scan->rows * (STOCK_ROW_US + passing_row_us);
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
		ONE_INPUT(ProjectionPath);
		ONE_INPUT(SubqueryScanPath);
		ONE_INPUT(UpperUniquePath);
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

/*
 * Raises *nworkers to those of the path.  A MinMaxAggPath reads one index entry
 * each.
 */
static double
serial_path_us(const Path *path, const Candidate *candidate, int *nworkers)
{
	List	 *inputs = inputs_of(path);
	double	  total_us = 0;
	ListCell *cell;

	*nworkers = Max(*nworkers, path->parallel_workers);
	if (inputs == NIL)
		return IS_UPPER_REL(path->parent) ? 0 : serial_scan_us(path, candidate);
	foreach(cell, inputs)
		total_us += serial_path_us(lfirst(cell), candidate, nworkers);
	return total_us;
}

/*
 * Whether the stock plan can stop early: it has its groups in order, and a few will
 * do.
 */
static bool
stops_early(const PlannerInfo *root, const Candidate *candidate, double ngroups)
{
	ListCell *cell;
	double	  wanted = root->tuple_fraction >= 1 ? root->tuple_fraction / ngroups
												 : root->tuple_fraction;

	if (!gpuq6_limit_applies(root, candidate) || wanted <= 0)
		return false;
	foreach(cell, candidate->output->pathlist)
	{
		const Path *path = lfirst(cell);

		if (pathkeys_contained_in(root->sort_pathkeys, path->pathkeys) &&
			path->startup_cost + wanted * (path->total_cost - path->startup_cost) <
				candidate->stock->total_cost / 2)
			return true;
	}
	return false;
}

static double
count_groups(PlannerInfo *root, const Candidate *candidate, List *exprs)
{
	return exprs != NIL
			   ? estimate_num_groups(root, exprs, candidate->scan->rows, NULL, NULL)
			   : 1;
}

/* Whether it is a column, or has statistics of its own or from an index. */
static bool
is_described(PlannerInfo *root, Node *expr)
{
	VariableStatData data;
	bool			 has_statistics;

	if (IsA(expr, Var))
		return true;
	examine_variable(root, expr, 0, &data);
	has_statistics = HeapTupleIsValid(data.statsTuple);
	ReleaseVariableStats(data);
	return has_statistics;
}

/*
 * The share of the planner's groups that there are likely to be.  It takes any other
 * expression to have as many values as its columns, which for date_trunc() of a
 * timestamp is one for each row.  If those are many, we expect their square root.
 */
static double
likely_share_of_groups(PlannerInfo *root, const Candidate *candidate)
{
	List	 *described = NIL;
	List	 *others = NIL;
	double	  nvalues;
	ListCell *cell;

	foreach(cell, candidate->keys)
	{
		if (is_described(root, lfirst(cell)))
			described = lappend(described, lfirst(cell));
		else
			others = lappend(others, lfirst(cell));
	}
	nvalues = count_groups(root, candidate, others);
	if (nvalues <= FEW_GROUPS)
		return 1;
	return fmin(1, count_groups(root, candidate, described) *
					   fmax(sqrt(nvalues), FEW_GROUPS) /
					   count_groups(root, candidate, candidate->keys));
}

/* This much is known before the query has been lowered. */
void
gpuq6_estimate_stock(PlannerInfo *root, Candidate *candidate)
{
	Estimate *estimate = &candidate->offload.estimate;
	int		  nworkers = 0;
	double	  serial_us = serial_path_us(candidate->stock, candidate, &nworkers);
	double	  likely_share = likely_share_of_groups(root, candidate);
	ListCell *cell;

	estimate->planned_groups =
		candidate->having != NIL || candidate->offload.sets != NIL
			? count_groups(root, candidate, candidate->keys)
			: candidate->stock->rows;
	estimate->ngroups = clamp_row_est(estimate->planned_groups * likely_share);
	estimate->nreturned = clamp_row_est(candidate->stock->rows * likely_share);
	estimate->stock_us = gpuq6_parallel_us(serial_us, nworkers) +
						 (estimate->ngroups - 1) * STOCK_GROUP_US;
	if (candidate->keys != NIL &&
		stops_early(root, candidate, estimate->planned_groups))
		estimate->stock_us = 0;

	foreach(cell, candidate->tables)
	{
		estimate->npages += lfirst_node(RelOptInfo, cell)->pages;
		estimate->rows_per_page += lfirst_node(RelOptInfo, cell)->tuples;
	}
	estimate->passing_share =
		candidate->scan->rows / Max(estimate->rows_per_page, candidate->scan->rows);
	estimate->rows_per_page /= Max(estimate->npages, 1);
}

static void
estimate_tables(Estimate *estimate, const Candidate *candidate, const Source *source)
{
	ListCell *planned;
	ListCell *table;

	estimate->is_local = gpuq6_has_local_table(source->tables);
	estimate->backend_us = (list_length(source->tables) - 1) * TABLE_US;
	forboth(planned, candidate->tables, table, source->tables)
	{
		const RelOptInfo *rel = lfirst(planned);

		estimate->nsegments += segment_count(rel->pages);
		if (gpuq6_table_is_keepable(lfirst(table)))
			estimate->unvacuumed_pages += rel->pages * (1 - rel->allvisfrac);
		else
			estimate->unkept_pages += rel->pages;
	}
}

/* The engine sees each distinct value of a segment, and one at a time. */
static void
estimate_dictionaries(Estimate *estimate, const Program *program)
{
	double segment_rows = Max(estimate->rows_per_page * SEGMENT_PAGES, 1);

	for (int i = 0; i < program->plan.counts.ncolumns; i++)
	{
		const ColumnKey *key = &program->columns[i]->key;

		if (key->encoding != ENCODE_DICTIONARY)
			continue;
		estimate->decode_row_us += LOCAL_VALUE_US;
		estimate->encode_row_us +=
			ENCODE_VALUE_US *
			Min(Max(gpuq6_distinct_values(program->source->rel, key->attnum), 0) /
					segment_rows,
				1);
	}
	for (int i = 0; i < program->plan.counts.narrays; i++)
	{
		const ProgramArray *array = &program->array_contents[i];

		if (array->max_values > 0)
			estimate->backend_us +=
				LOOKUP_VALUE_US *
				Max(gpuq6_distinct_values(
						program->source->rel,
						program->columns[array->indexed_by]->key.attnum),
					0);
	}
}

static void
estimate_result(PlannerInfo *root, Candidate *candidate, const Program *program)
{
	Estimate *estimate = &candidate->offload.estimate;
	bool	  is_ranked =
		program->pipelines[program->plan.counts.npipelines - 1].sink == IR_SINK_RANK;
	double nfinished = Max(estimate->nreturned, is_ranked ? 0 : estimate->ngroups);

	if (is_ranked && program->max_groups > 0)
		estimate->nreturned = nfinished =
			Min(nfinished, (double) program->max_groups + SPARE_GROUPS);
	estimate->backend_us +=
		nfinished * (RESULT_ROW_US + list_length(program->outputs) * RESULT_VALUE_US);

	/* An order that the stock plan has for nothing. */
	if (root->sort_pathkeys != NIL &&
		pathkeys_contained_in(root->sort_pathkeys, candidate->stock->pathkeys))
		estimate->backend_us +=
			estimate->nreturned * log2(estimate->nreturned + 1) * SORT_COMPARISON_US;
}

/* The rest, from the trial of the program. */
void
gpuq6_estimate_engine(PlannerInfo *root, Candidate *candidate, const Program *program)
{
	Estimate *estimate = &candidate->offload.estimate;
	ListCell *cell;

	estimate->ncolumns = program->plan.counts.ncolumns;
	for (int i = 0; i < program->plan.counts.npipelines; i++)
		estimate->ngroupings +=
			ir_reads_tables(&program->pipelines[i]) && program->pipelines[i].nkeys > 0;
	foreach(cell, candidate->aggrefs)
	{
		const Aggref *aggref = lfirst(cell);

		if (aggref->aggdistinct != NIL)
			estimate->ndistinct = Max(
				estimate->ndistinct,
				count_groups(root, candidate,
							 list_concat_copy(candidate->keys,
											  get_tlist_exprs(aggref->args, false))));
	}
	estimate_tables(estimate, candidate, program->source);
	estimate_dictionaries(estimate, program);
	estimate_result(root, candidate, program);
}

/*
 * Whether the query is a scalar subquery or a WITH query.  Those are planned before
 * their parent has relations, and unlike IN and ALL are not for half of their rows.
 */
static bool
runs_apart(const PlannerInfo *root)
{
	return root->parent_root->simple_rel_array == NULL && root->tuple_fraction != 0.5;
}

/* The node is not parallel-safe, so a larger scan around it would lose its workers. */
bool
gpuq6_hinders_parallel_scan(PlannerInfo *root, const Candidate *candidate)
{
	int		  larger = Max((int) Min(candidate->offload.estimate.npages, PG_INT32_MAX),
						   min_parallel_table_scan_size);
	bool	  hinders = false;
	ListCell *cell;

	for (; candidate->output->consider_parallel && root->parent_root != NULL &&
		   !runs_apart(root);
		 root = root->parent_root)
	{
		foreach(cell, root->parent_root->parse->rtable)
		{
			RangeTblEntry *entry = lfirst(cell);
			Relation	   rel;

			if (entry->rtekind != RTE_RELATION)
				continue;
			rel = table_open(entry->relid, NoLock);
			hinders |= rel->rd_rel->relhassubclass || rel->rd_rel->relpages > larger;
			table_close(rel, NoLock);
		}
	}
	return hinders;
}
