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
#include "utils/builtins.h"

#include "pg/compat.h"
#include "pg/plan.h"
#include "pg/scan.h"

/*
 * The fields of an Offload that are nodes, in the order in which custom_private has
 * them.
 */
#define NODE_FIELDS(X) \
	X(table_relids) \
	X(quals) \
	X(promotable) \
	X(keys) \
	X(equalities) \
	X(aggrefs) \
	X(sets) X(groupings) X(having) X(targets) X(sort_keys) X(sort_clauses) X(limits)

#define PLAIN_OFFSET offsetof(Offload, estimate)
#define PLAIN_BYTES (sizeof(Offload) - PLAIN_OFFSET)

typedef struct OffloadPath
{
	CustomPath custom;
	Candidate  candidate;
} OffloadPath;

static List *
pack_offload(const Offload *offload)
{
	bytea *plain = (bytea *) cstring_to_text_with_len(
		(const char *) offload + PLAIN_OFFSET, PLAIN_BYTES);
	List *list = list_make2(
		list_make1_oid(offload->relid),
		makeConst(BYTEAOID, -1, InvalidOid, -1, PointerGetDatum(plain), false, false));

#define PACK(field) list = lappend(list, offload->field);
	NODE_FIELDS(PACK)
	return list;
}

Offload
gpuq6_plan_offload(const CustomScan *plan)
{
	List   *list = plan->custom_private;
	Offload offload = {.relid = linitial_oid(linitial(list))};
	int		next = 2;

	memcpy((char *) &offload + PLAIN_OFFSET,
		   VARDATA(DatumGetPointer(lsecond_node(Const, list)->constvalue)),
		   PLAIN_BYTES);
#define UNPACK(field) offload.field = list_nth(list, next++);
	NODE_FIELDS(UNPACK)
	return offload;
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
	root->grouping_map = part.grouping_map;
	adopt_prune_infos(root, &part);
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
	List			*scanned = gpuq6_candidate_outputs(candidate);
	ListCell		*cell;

	/* No other AND has one operand, so setrefs.c matches nothing to this one. */
	if (candidate->quals != NIL)
		scanned = lappend(
			scanned, make_andclause(list_make1(make_ands_explicit(candidate->quals))));

	plan->methods = &gpuq6_scan_methods;
	plan->scan.plan.targetlist = tlist;
	plan->scan.plan.qual = candidate->having;
	foreach(cell, scanned)
		plan->custom_scan_tlist =
			lappend(plan->custom_scan_tlist,
					makeTargetEntry(copyObject((Expr *) lfirst(cell)),
									(AttrNumber) (foreach_current_index(cell) + 1),
									NULL, false));
	plan->custom_exprs = candidate->arguments;
	plan->custom_plans = list_make1(
		create_stock_plan(root, candidate->stock, &offload.stock_is_parallel));
	plan->custom_private = pack_offload(&offload);
	return &plan->scan.plan;
}

/* The path is not parallel-safe, cannot project, and claims no order. */
Path *
gpuq6_create_path(const Candidate *candidate)
{
	static const CustomPathMethods methods = {.CustomName = "GpuAggScan",
											  .PlanCustomPath = plan_path};
	OffloadPath					  *offload = palloc0(sizeof(OffloadPath));
	Path						  *path = &offload->custom.path;

	NodeSetTag(path, T_CustomPath);
	path->pathtype = T_CustomScan;
	path->parent = candidate->output;
	path->pathtarget = candidate->stock->pathtarget;
	path->rows = candidate->offload.estimate.nreturned;
	path->startup_cost = path->total_cost = gpuq6_path_cost(candidate->settled_us);
	offload->custom.methods = &methods;
	offload->candidate = *candidate;
	return path;
}
