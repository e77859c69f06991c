/*
 * plan.c
 *	  The GpuAggScan plan node, and the path that becomes one.
 */
#include "postgres.h"

#include "nodes/extensible.h"
#include "nodes/makefuncs.h"
#include "optimizer/planmain.h"
#include "optimizer/tlist.h"

#include "pg/compat.h"
#include "pg/plan.h"
#include "pg/scan.h"

typedef struct OffloadPath
{
	CustomPath custom;
	Candidate  candidate;
} OffloadPath;

static Plan *plan_path(PlannerInfo *root, RelOptInfo *rel, CustomPath *path,
					   List *tlist, List *clauses, List *custom_plans);

static const CustomPathMethods path_methods = {.CustomName = "GpuAggScan",
											   .PlanCustomPath = plan_path};

/*
 * The stock path is not among the custom_paths, because a Gather in it would put
 * the whole query in parallel mode, for the sake of a plan that seldom runs.  As
 * in planagg.c, a copy of the PlannerInfo lets create_plan() do a part of a query.
 */
static Plan *
create_stock_plan(PlannerInfo *root, Path *stock, bool *is_parallel)
{
	PlannerInfo part = *root;
	bool		was_parallel = root->glob->parallelModeNeeded;
	Plan	   *plan;

	part.processed_tlist = make_tlist_from_pathtarget(stock->pathtarget);
	root->glob->parallelModeNeeded = false;
	plan = create_plan(&part, stock);
	plan->initPlan = NIL; /* they belong at the top of the query */
	root->grouping_map = part.grouping_map;
	adopt_prune_infos(root, &part);
	*is_parallel = root->glob->parallelModeNeeded;
	root->glob->parallelModeNeeded = was_parallel;
	return plan;
}

static AttrNumber
add_scanned(CustomScan *plan, Expr *expr)
{
	AttrNumber attnum = (AttrNumber) (list_length(plan->custom_scan_tlist) + 1);

	plan->custom_scan_tlist =
		lappend(plan->custom_scan_tlist,
				makeTargetEntry(copyObject(expr), attnum, NULL, false));
	return attnum;
}

/* No other AND has one operand, so setrefs.c matches nothing to this one. */
static AttrNumber
add_shown(CustomScan *plan, List *clauses)
{
	if (clauses == NIL)
		return 0;
	return add_scanned(plan, make_andclause(list_make1(make_ands_explicit(clauses))));
}

static void
plan_input(PlannerInfo *root, CustomScan *plan, const Input *input)
{
	OffloadRel *rel = input->offload;
	bool		is_parallel;

	rel->shown_filter = add_shown(plan, input->filter);
	rel->shown_condition = add_shown(plan, input->condition);
	rel->shown_after_join = add_shown(plan, input->after_join);
	if (rel->kind != REL_STREAM)
		return;
	rel->stream = list_length(plan->custom_plans);
	plan->custom_plans =
		lappend(plan->custom_plans,
				create_stock_plan(root, input->rel->cheapest_total_path, &is_parallel));
}

static Plan *
plan_path(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *tlist,
		  List *clauses, List *custom_plans)
{
	const Candidate *candidate = &((OffloadPath *) path)->candidate;
	Offload			 offload = candidate->offload;
	CustomScan		*plan = makeNode(CustomScan);
	ListCell		*cell;

	plan->methods = &gpuq6_scan_methods;
	plan->scan.plan.targetlist = tlist;
	plan->scan.plan.qual = candidate->having;
	plan->custom_exprs = candidate->planning->arguments;
	plan->custom_plans = list_make1(
		create_stock_plan(root, candidate->stock, &offload.stock_is_parallel));
	foreach(cell, gpuq6_candidate_outputs(candidate))
		add_scanned(plan, lfirst(cell));
	foreach(cell, candidate->inputs)
		plan_input(root, plan, lfirst(cell));
	plan->custom_private = gpuq6_pack_offload(&offload);

	/* These become the custom_relids, without which EXPLAIN would name no relation. */
	if (IS_JOIN_REL(candidate->scan))
		rel->relids = candidate->root->all_baserels;
	return &plan->scan.plan;
}

/* NULL unless the path is a GpuAggScan's. */
const Candidate *
gpuq6_path_candidate(const Path *path)
{
	return IsA(path, CustomPath) &&
				   ((const CustomPath *) path)->methods == &path_methods
			   ? &((const OffloadPath *) path)->candidate
			   : NULL;
}

/* The path is not parallel-safe, cannot project, and claims no order. */
Path *
gpuq6_create_path(const Candidate *candidate)
{
	OffloadPath *offload = palloc0(sizeof(OffloadPath));
	Path		*path = &offload->custom.path;

	NodeSetTag(path, T_CustomPath);
	path->pathtype = T_CustomScan;
	path->parent = candidate->output;
	path->pathtarget = candidate->stock->pathtarget;
	path->rows = candidate->offload.rel->estimate.nreturned;
	path->startup_cost = path->total_cost = gpuq6_path_cost(candidate->settled_us);
	offload->custom.methods = &path_methods;
	offload->candidate = *candidate;
	return path;
}
