/*
 * planner.c
 *	  Deciding which aggregates to offload.
 *
 * The hook runs when the stock paths of an aggregate, a GROUP BY or a SELECT DISTINCT
 * are complete, or those of an ORDER BY as in top_rows.c.  If it takes the aggregate,
 * its path replaces them all, and the cheapest becomes its child.  Each check returns
 * the reason for declining, or NULL.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_class.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/pathnode.h"
#include "optimizer/planner.h"
#include "optimizer/prep.h"

#include "pg/estimate.h"
#include "pg/extension.h"
#include "pg/grouping.h"
#include "pg/plan.h"
#include "pg/planner.h"
#include "pg/settings.h"
#include "pg/state.h"
#include "pg/top_rows.h"

#define TOO_SLOW "the normal executor is expected to be quicker"

static create_upper_paths_hook_type next_hook;

/*
 * Planning with these empty parameters appends a line about each aggregate to
 * "verdicts".  Queries that the planner runs on the way have their own parameters.
 */
ParamListInfo
gpuq6_ask_for_verdicts(List **verdicts)
{
	ParamListInfo marker = makeParamList(0);

	marker->paramCompileArg = &next_hook;
	marker->paramFetchArg = verdicts;
	return marker;
}

static List **
wanted_verdicts(PlannerInfo *root)
{
	ParamListInfo params = root->glob->boundParams;

	return params != NULL && params->paramCompileArg == &next_hook
			   ? params->paramFetchArg
			   : NULL;
}

/* A WITH query is taken to read whatever any of those in reach of "root" reads. */
static bool
reads_user_table(Node *node, PlannerInfo *root)
{
	RangeTblEntry *entry = (RangeTblEntry *) node;
	ListCell	  *cell;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return range_table_walker(((Query *) node)->rtable, reads_user_table, root,
								  QTW_EXAMINE_RTES_BEFORE);
	if (!IsA(node, RangeTblEntry))
		return false;

	for (; entry->rtekind == RTE_CTE && root != NULL; root = root->parent_root)
	{
		foreach(cell, root->parse->cteList)
		{
			if (reads_user_table(lfirst_node(CommonTableExpr, cell)->ctequery, NULL))
				return true;
		}
	}
	return entry->rtekind == RTE_RELATION && entry->relkind != RELKIND_VIEW &&
		   entry->relid >= FirstNormalObjectId;
}

/* A MinMaxAggPath cannot be the child: it has the query's Aggrefs replaced. */
static Path *
plain_aggregate_path(PlannerInfo *root, const Candidate *candidate)
{
	RelOptInfo	  *grouped = candidate->output;
	AggClauseCosts costs = {0};

	get_agg_clause_costs(root, AGGSPLIT_SIMPLE, &costs);
	return (Path *) create_agg_path(root, grouped, candidate->scan->cheapest_total_path,
									grouped->reltarget, AGG_PLAIN, AGGSPLIT_SIMPLE, NIL,
									candidate->having, &costs, 1);
}

/* In auto mode the engine is started for a query that it might win, and no other. */
static const char *
check_engine(PlannerInfo *root, Candidate *candidate)
{
	bool	   by_cost = gpuq6_mode == MODE_AUTO;
	EngineInfo engine;

	gpuq6_plan_depends_on_engine(root);
	engine = gpuq6_engine_info(!by_cost || wanted_verdicts(root) != NULL);

	/* There may be no supervisor to say when it is ready, and then a plan must ask. */
	root->glob->transientPlan |= engine.state == ENGINE_FAILED;
	if (engine.state != ENGINE_READY)
		return pstrdup(engine.text);

	candidate->settled_us = gpuq6_estimate_settled(candidate, engine.cpu_threads);
	if (!by_cost || gpuq6_pays_off(&candidate->estimate, candidate->settled_us))
		return NULL;
	return TOO_SLOW;
}

static const char *
check_candidate(PlannerInfo *root, Candidate *candidate)
{
	const char *reason;

	/* The planner does this only after the hook, and will then do it again. */
	set_cheapest(candidate->output);
	candidate->stock = candidate->output->cheapest_total_path;
	candidate->targets = candidate->stock->pathtarget->exprs;
	reason = gpuq6_find_outputs(candidate);
	gpuq6_estimate_stock(candidate);

	if (gpuq6_mode == MODE_AUTO && gpuq6_is_trivial(&candidate->estimate))
		return TOO_SLOW;
	if (reason != NULL || (reason = gpuq6_describe_candidate(candidate)) != NULL)
		return reason;
	if (gpuq6_mode == MODE_AUTO && gpuq6_hinders_parallel_scan(candidate))
		return "a larger table around it could no longer be scanned in parallel";
	return check_engine(root, candidate);
}

static void
consider_aggregate(PlannerInfo *root, Candidate *candidate)
{
	bool		is_empty = IS_DUMMY_REL(candidate->scan);
	List	  **verdicts = wanted_verdicts(root);
	const char *reason;

	if ((gpuq6_mode == MODE_OFF && verdicts == NULL) || !gpuq6_extension_exists())
		return;
	if (gpuq6_mode == MODE_OFF)
		reason = "gpuq6.mode is off";
	else if (is_empty)
		reason = "the planner has proved that no row qualifies";
	else
		reason = check_candidate(root, candidate);

	if (reason == NULL)
	{
		if (IsA(candidate->stock, MinMaxAggPath))
			candidate->stock = plain_aggregate_path(root, candidate);
		candidate->output->pathlist = list_make1(gpuq6_create_path(candidate));
		candidate->output->partial_pathlist = NIL;
		gpuq6_plan_depends_on_extension(root);
	}

	if (verdicts != NULL)
		*verdicts = lappend(*verdicts, reason ? psprintf("not offloaded: %s", reason)
											  : "offloaded");
	else if (reason != NULL && gpuq6_mode == MODE_REQUIRE && !is_empty &&
			 reads_user_table((Node *) root->parse, root))
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("gpuq6 cannot offload this aggregate: %s", reason),
				 errhint("This is an error because gpuq6.mode is \"require\".")));
}

/* Whether DISTINCT is all that stands between the query's tables and its result. */
static bool
is_plain_distinct(const PlannerInfo *root, const RelOptInfo *input)
{
	return !IS_UPPER_REL(input) && !root->parse->hasDistinctOn &&
		   !root->parse->hasTargetSRFs;
}

/* It has a verdict only if it is taken.  The subquery's aggregate has had its own. */
static void
consider_top_rows(PlannerInfo *root, RelOptInfo *input, RelOptInfo *ordered)
{
	List	**verdicts = wanted_verdicts(root);
	Candidate candidate;

	if (gpuq6_mode == MODE_OFF ||
		!gpuq6_find_top_rows(root, input, ordered, &candidate) ||
		!gpuq6_extension_exists() || check_candidate(root, &candidate) != NULL)
		return;
	ordered->pathlist =
		list_make1(gpuq6_sort_top_rows(root, ordered, gpuq6_create_path(&candidate)));
	ordered->partial_pathlist = NIL;
	gpuq6_plan_depends_on_extension(root);
	if (verdicts != NULL)
		*verdicts = lappend(*verdicts, "offloaded");
}

static void
create_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
				   RelOptInfo *output, void *extra)
{
	if (next_hook != NULL)
		next_hook(root, stage, input, output, extra);

	if (stage == UPPERREL_GROUP_AGG && !IS_OTHER_REL(output))
		consider_aggregate(
			root, &(Candidate){
					  .root = root,
					  .scan = input,
					  .output = output,
					  .clauses = root->parse->groupClause,
					  .having = (List *) ((GroupPathExtraData *) extra)->havingQual});
	else if (stage == UPPERREL_DISTINCT && is_plain_distinct(root, input))
		consider_aggregate(root, &(Candidate){.root = root,
											  .scan = input,
											  .output = output,
											  .clauses = root->parse->distinctClause,
											  .is_distinct = true});
	else if (stage == UPPERREL_ORDERED)
		consider_top_rows(root, input, output);
}

void
gpuq6_install_planner_hook(void)
{
	next_hook = create_upper_paths_hook;
	create_upper_paths_hook = create_upper_paths;
}
