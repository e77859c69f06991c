/*
 * plan.c
 *	  The GpuAggScan plan node, and the path that becomes one.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/extensible.h"
#include "nodes/makefuncs.h"
#include "optimizer/planmain.h"
#include "optimizer/tlist.h"

#include "pg/plan.h"
#include "pg/scan.h"

/* The elements of custom_private. */
enum
{
	PRIVATE_RELID,
	PRIVATE_QUALS,
	PRIVATE_PROMOTABLE,
	PRIVATE_AGGREFS,
	PRIVATE_STOCK_US,
	PRIVATE_ROWS_PER_PAGE,
	PRIVATE_STOCK_IS_PARALLEL
};

typedef struct OffloadPath
{
	CustomPath custom;
	Candidate  candidate;
} OffloadPath;

static Const *
make_double(double value)
{
	return makeConst(FLOAT8OID, -1, InvalidOid, sizeof(float8), Float8GetDatum(value),
					 false, true);
}

static double
double_at(List *list, int position)
{
	return DatumGetFloat8(list_nth_node(Const, list, position)->constvalue);
}

static List *
pack_offload(const Offload *offload)
{
	return list_concat(list_make4(list_make1_oid(offload->relid), offload->quals,
								  offload->promotable, offload->aggrefs),
					   list_make3(make_double(offload->estimate.stock_us),
								  make_double(offload->estimate.rows_per_page),
								  makeBoolean(offload->stock_is_parallel)));
}

Offload
gpuq6_plan_offload(const CustomScan *plan)
{
	List *list = plan->custom_private;

	return (Offload){.relid = linitial_oid(list_nth(list, PRIVATE_RELID)),
					 .quals = list_nth(list, PRIVATE_QUALS),
					 .promotable = list_nth(list, PRIVATE_PROMOTABLE),
					 .aggrefs = list_nth(list, PRIVATE_AGGREFS),
					 .estimate = {double_at(list, PRIVATE_STOCK_US),
								  double_at(list, PRIVATE_ROWS_PER_PAGE)},
					 .stock_is_parallel =
						 boolVal(list_nth(list, PRIVATE_STOCK_IS_PARALLEL))};
}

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

	part.init_plans = NIL;
	part.processed_tlist = make_tlist_from_pathtarget(stock->pathtarget);
	root->glob->parallelModeNeeded = false;
	plan = create_plan(&part, stock);
	*is_parallel = root->glob->parallelModeNeeded;
	root->glob->parallelModeNeeded = was_parallel;
	return plan;
}

static Plan *
plan_path(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *tlist,
		  List *clauses, List *custom_plans)
{
	const Candidate *candidate = &((OffloadPath *) path)->candidate;
	Offload			 offload = candidate->offload;
	CustomScan		*plan = makeNode(CustomScan);
	List			*scanned = list_copy(candidate->aggrefs);

	/* No other AND has one operand, so setrefs.c matches nothing to this one. */
	if (candidate->quals != NIL)
		scanned = lappend(
			scanned, make_andclause(list_make1(make_ands_explicit(candidate->quals))));

	plan->methods = &gpuq6_scan_methods;
	plan->scan.plan.targetlist = tlist;
	plan->scan.plan.qual = candidate->having;
	plan->custom_scan_tlist = add_to_flat_tlist(NIL, scanned);
	plan->custom_exprs = candidate->arguments;
	plan->custom_plans = list_make1(
		create_stock_plan(root, candidate->stock, &offload.stock_is_parallel));
	plan->custom_private = pack_offload(&offload);
	return &plan->scan.plan;
}

/* The path is not parallel-safe, cannot project, and claims no order. */
Path *
gpuq6_create_path(RelOptInfo *grouped, const Candidate *candidate)
{
	static const CustomPathMethods methods = {.CustomName = "GpuAggScan",
											  .PlanCustomPath = plan_path};
	OffloadPath					  *offload = palloc0(sizeof(OffloadPath));
	Path						  *path = &offload->custom.path;

	NodeSetTag(path, T_CustomPath);
	path->pathtype = T_CustomScan;
	path->parent = grouped;
	path->pathtarget = grouped->reltarget;
	path->rows = 1;
	path->startup_cost = path->total_cost = gpuq6_path_cost(candidate->settled_us);
	offload->custom.methods = &methods;
	offload->candidate = *candidate;
	return path;
}
