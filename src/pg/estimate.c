/*
 * estimate.c
 *	  How much work a query is, as far as the planner knows.
 *
 * Times are in microseconds; cost.c says why, and where the constants come from.
 */
#include "postgres.h"

#include <math.h>

#include "access/table.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/tlist.h"
#include "utils/rel.h"
#include "utils/selfuncs.h"

#include "pg/columns.h"
#include "pg/estimate.h"
#include "pg/stock_time.h"
#include "pg/visibility.h"

/* For each group that the backend finishes, and for each of its values. */
#define RESULT_ROW_US 0.06
#define RESULT_VALUE_US 0.04
#define SORT_COMPARISON_US 0.01

/* For each of the device's groups that the backend has to merge. */
#define REGROUP_US 1.0

/*
 * For each value of a dictionary: a loader's lookup, the engine's, and the
 * backend's call.
 */
#define LOCAL_VALUE_US 0.01
#define ENCODE_VALUE_US 0.08

/* For each value that a loader derives. */
#define DERIVED_VALUE_US 0.05

/* For each table of a partitioned one. */
#define TABLE_US 8.0

/* For each value of a streamed relation, on its way into an array. */
#define STREAMED_VALUE_US 0.05

/* So many cost too little for an overestimate to matter. */
#define FEW_GROUPS 1000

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
likely_share_of_groups(PlannerInfo *root, const Candidate *candidate, List *keys)
{
	List	 *described = NIL;
	List	 *others = NIL;
	double	  nvalues;
	ListCell *cell;

	foreach(cell, keys)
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
					   count_groups(root, candidate, keys));
}

/* "nreturned" is what the planner expects to be left after HAVING. */
void
gpuq6_estimate_groups(Candidate *candidate, double nreturned)
{
	Estimate *estimate = &candidate->estimate;
	double	  likely_share =
		likely_share_of_groups(candidate->root, candidate, candidate->keys);

	estimate->planned_groups =
		candidate->having != NIL || candidate->offload.sets != NIL
			? count_groups(candidate->root, candidate, candidate->keys)
			: nreturned;
	estimate->ngroups = clamp_row_est(estimate->planned_groups * likely_share);
	estimate->nreturned = clamp_row_est(nreturned * likely_share);
}

/* This much is known before the query has been lowered. */
void
gpuq6_estimate_stock(Candidate *candidate)
{
	gpuq6_estimate_groups(candidate, candidate->stock->rows);
	candidate->estimate.stock_us = gpuq6_stock_us(candidate);
}

static void
estimate_tables(Estimate *estimate, const Input *input, const Source *source)
{
	double	  nrows = 0;
	ListCell *planned;
	ListCell *table;

	estimate->is_local = gpuq6_has_local_table(source->tables);
	estimate->backend_us += (list_length(source->tables) - 1) * TABLE_US;
	forboth(planned, input->tables, table, source->tables)
	{
		const RelOptInfo *rel = lfirst(planned);

		nrows += rel->tuples;
		estimate->npages += rel->pages;
		estimate->nsegments += segment_count(rel->pages);
		if (!gpuq6_table_is_keepable(lfirst(table)))
			estimate->unkept_pages += rel->pages;
	}
	estimate->passing_share = estimate->nrows / Max(nrows, estimate->nrows);
	estimate->rows_per_page = nrows / Max(estimate->npages, 1);
}

/* A stream is run without workers. */
static void
estimate_other_rows(Estimate *estimate, const Input *input)
{
	const RelOptInfo *rel = input->rel;

	estimate->other_rows = rel->rows;
	estimate->passing_share = estimate->nrows / Max(rel->rows, estimate->nrows);
	if (input->offload->kind == REL_STREAM)
		estimate->backend_us +=
			gpuq6_path_us(rel->cheapest_total_path, NULL) +
			rel->rows * (list_length(rel->reltarget->exprs) + 1) * STREAMED_VALUE_US;
}

/* The engine sees each distinct value of a segment, and one at a time. */
static void
estimate_dictionaries(Estimate *estimate, const Program *program)
{
	double segment_rows = Max(estimate->rows_per_page * SEGMENT_PAGES, 1);

	for (int i = 0; i < program->plan.counts.ncolumns; i++)
	{
		const SourceColumn *column = program->columns[i];

		if (column->derivation != NULL)
			estimate->decode_row_us += DERIVED_VALUE_US;
		if (column->key.encoding != ENCODE_DICTIONARY)
			continue;
		estimate->decode_row_us += LOCAL_VALUE_US;
		estimate->encode_row_us +=
			ENCODE_VALUE_US *
			Min(Max(gpuq6_column_distinct_values(column), 0) / segment_rows, 1);
	}
	for (int i = 0; i < program->plan.counts.narrays; i++)
	{
		const ProgramArray *array = &program->array_contents[i];
		const SourceColumn *column = program->columns[array->indexed_by];

		if (array->max_values > 0)
			estimate->backend_us +=
				LOOKUP_VALUE_US * Max(gpuq6_column_distinct_values(column), 0);
	}
}

/* The device has more groups than the query, perhaps one for each row. */
static void
estimate_regrouping(const Candidate *candidate)
{
	PlannerInfo *root = candidate->root;
	Estimate	*estimate = &candidate->offload.rel->estimate;

	estimate->planned_groups = count_groups(root, candidate, candidate->device_keys);
	estimate->ngroups =
		clamp_row_est(estimate->planned_groups *
					  likely_share_of_groups(root, candidate, candidate->device_keys));
	estimate->backend_us += estimate->ngroups * REGROUP_US;
}

static void
estimate_result(const Candidate *candidate, const Program *program)
{
	PlannerInfo *root = candidate->root;
	Estimate	*estimate = &candidate->offload.rel->estimate;
	bool		 is_ranked =
		program->pipelines[program->plan.counts.npipelines - 1].sink == IR_SINK_RANK;
	double nfinished = Max(estimate->nreturned, is_ranked ? 0 : estimate->ngroups);

	if (is_ranked && program->max_groups > 0)
		estimate->nreturned = nfinished =
			Min(nfinished, (double) program->max_groups + MIN_RANKED_GROUPS);
	estimate->backend_us +=
		nfinished * (RESULT_ROW_US + list_length(program->outputs) * RESULT_VALUE_US);

	/* An order that the stock plan has for nothing. */
	if (root->sort_pathkeys != NIL &&
		pathkeys_contained_in(root->sort_pathkeys, candidate->stock->pathkeys))
		estimate->backend_us +=
			estimate->nreturned * log2(estimate->nreturned + 1) * SORT_COMPARISON_US;
}

static void
estimate_grouping(const Candidate *candidate, const Program *program)
{
	Estimate *estimate = &candidate->offload.rel->estimate;
	ListCell *cell;

	estimate->planned_groups = candidate->estimate.planned_groups;
	estimate->ngroups = candidate->estimate.ngroups;
	estimate->nreturned = candidate->estimate.nreturned;
	for (int i = 0; i < program->plan.counts.npipelines; i++)
		estimate->ngroupings +=
			ir_reads_rows(&program->pipelines[i]) && program->pipelines[i].nkeys > 0;
	foreach(cell, candidate->aggrefs)
	{
		const Aggref *aggref = lfirst(cell);

		if (aggref->aggdistinct != NIL)
			estimate->ndistinct = Max(
				estimate->ndistinct,
				count_groups(candidate->root, candidate,
							 list_concat_copy(candidate->keys,
											  get_tlist_exprs(aggref->args, false))));
	}
}

/* Of all relations: where one needs a compiler, the later ones are likely to. */
static int
count_kernels(const Program *top)
{
	int count = 0;

	for (Program **each = &top->peers[1]; *each != NULL; each++)
		count += (*each)->plan.counts.npipelines;
	return count;
}

/* The rest, from the trial of the programs. */
void
gpuq6_estimate_engine(Candidate *candidate, const Program *top)
{
	int		  nkernels = count_kernels(top);
	ListCell *cell;

	foreach(cell, candidate->planning->inputs)
	{
		const Input	  *input = lfirst(cell);
		const Program *program = top->peers[input->offload->varno];
		Estimate	  *estimate = &input->offload->estimate;

		estimate->is_side = program != top;
		estimate->ncolumns = ir_nstored(&program->plan.counts);
		estimate->nkernels = nkernels;
		if (input->offload->kind == REL_TABLE)
			estimate_tables(estimate, input, program->source);
		else
			estimate_other_rows(estimate, input);
		estimate_dictionaries(estimate, program);
		if (input->subquery != NULL)
			estimate_grouping(input->subquery, program->sides[0]);
	}
	if (IS_JOIN_REL(candidate->scan))
		candidate->estimate.stock_us = gpuq6_stock_us(candidate);
	estimate_grouping(candidate, top);
	if (candidate->offload.late_keys != NIL)
		estimate_regrouping(candidate);
	estimate_result(candidate, top);
}

/* Returns the time of all relations, and leaves each the rest of the stock plan's. */
double
gpuq6_estimate_settled(const Candidate *candidate, int cpu_threads)
{
	List	 *rels = gpuq6_offload_rels(&candidate->offload);
	double	  total_us = 0;
	ListCell *cell;

	foreach(cell, rels)
	{
		Estimate *estimate = &((OffloadRel *) lfirst(cell))->estimate;

		estimate->stock_us = gpuq6_settled_us(estimate, cpu_threads);
		total_us += estimate->stock_us;
	}
	foreach(cell, rels)
		((OffloadRel *) lfirst(cell))->estimate.stock_us +=
			candidate->estimate.stock_us - total_us;
	return total_us;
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
gpuq6_hinders_parallel_scan(const Candidate *candidate)
{
	const PlannerInfo *root = candidate->root;
	double			   larger = min_parallel_table_scan_size;
	bool			   hinders = false;
	ListCell		  *cell;

	foreach(cell, gpuq6_offload_rels(&candidate->offload))
		larger = Max(larger, ((OffloadRel *) lfirst(cell))->estimate.npages);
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
