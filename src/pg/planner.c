/*
 * planner.c
 *	  Deciding which aggregates to offload.
 *
 * The hook runs when the stock paths of an aggregate are complete.  If it takes
 * the aggregate, its path replaces them all, and the cheapest becomes its child.
 * Each check returns the reason for declining, or NULL.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/transam.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/planner.h"
#include "optimizer/prep.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/rel.h"

#include "pg/aggregates.h"
#include "pg/arguments.h"
#include "pg/extension.h"
#include "pg/plan.h"
#include "pg/planner.h"
#include "pg/quals.h"
#include "pg/state.h"
#include "pg/visibility.h"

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

static const char *
check_shape(PlannerInfo *root, RelOptInfo *input)
{
	RangeTblEntry *entry;

	if (root->parse->groupClause != NIL || root->parse->groupingSets != NIL)
		return "GROUP BY is not supported";
	if (IS_JOIN_REL(input))
		return "joins are not supported";
	if (input->reloptkind != RELOPT_BASEREL || input->rtekind != RTE_RELATION)
		return "the aggregate's input is not a table";

	entry = planner_rt_fetch(input->relid, root);
	if (entry->inh)
		return "partitioned and inherited tables are not supported";
	if (entry->tablesample != NULL)
		return "TABLESAMPLE is not supported";
	return NULL;
}

static List *
distinct_aggrefs(List *targets, List *having)
{
	List	 *aggrefs = NIL;
	ListCell *cell;

	foreach(cell, pull_var_clause((Node *) list_make2(targets, having),
								  PVC_INCLUDE_AGGREGATES | PVC_RECURSE_PLACEHOLDERS))
	{
		if (IsA(lfirst(cell), Aggref))
			aggrefs = list_append_unique(aggrefs, lfirst(cell));
	}
	return aggrefs;
}

/* A MinMaxAggPath cannot be the child: it has the query's Aggrefs replaced. */
static Path *
plain_aggregate_path(PlannerInfo *root, RelOptInfo *grouped, const Candidate *candidate)
{
	AggClauseCosts costs = {0};

	get_agg_clause_costs(root, AGGSPLIT_SIMPLE, &costs);
	return (Path *) create_agg_path(root, grouped, candidate->scan->cheapest_total_path,
									grouped->reltarget, AGG_PLAIN, AGGSPLIT_SIMPLE, NIL,
									candidate->having, &costs, 1);
}

/* Nothing may be volatile, since a fallback would evaluate it a second time. */
static const char *
check_expressions(PlannerInfo *root, Relation rel, Candidate *candidate, int *ncolumns)
{
	Offload *offload = &candidate->offload;
	Program *program = gpuq6_program_create(rel, NULL);
	List	*restrictions = candidate->scan->baserestrictinfo;
	List	*gates = extract_actual_clauses(restrictions, true);
	Node	*rest = (Node *) list_make2(extract_actual_clauses(restrictions, false),
										candidate->aggrefs);
	Node	*both = (Node *) list_make2(gates, rest);
	List	*extracted;

	if (contain_volatile_functions(both))
		return "volatile functions are not supported";
	if (contain_subplans(both))
		return "a subquery that runs for each row is not supported";
	if (gpuq6_has_conditional_initplan(gates, rest, root->init_plans))
		return "a subquery that runs only on a condition is not supported";

	candidate->quals = gpuq6_order_quals(root, candidate->scan, &offload->promotable);
	extracted = (List *) gpuq6_extract_arguments(
		(Node *) list_make2(candidate->quals, candidate->aggrefs),
		&candidate->arguments);
	offload->relid = RelationGetRelid(rel);
	offload->quals = linitial(extracted);
	offload->aggrefs = lsecond(extracted);
	if (list_length(candidate->arguments) > IR_MAX_ARGS)
		return psprintf("the query needs more than %d constants", IR_MAX_ARGS);

	gpuq6_lower_query(program, offload);
	*ncolumns = program->plan.counts.ncolumns;
	return program->refusal;
}

/* In auto mode the engine is started for a query that it might win, and no other. */
static const char *
check_engine(PlannerInfo *root, Relation rel, Candidate *candidate, int ncolumns)
{
	const Estimate *estimate = &candidate->offload.estimate;
	bool			by_cost = gpuq6_mode == MODE_AUTO;
	EngineInfo		engine;

	gpuq6_plan_depends_on_engine(root);
	engine = gpuq6_engine_info(!by_cost || wanted_verdicts(root) != NULL);
	if (engine.state != ENGINE_READY)
		return pstrdup(engine.text);

	candidate->settled_us =
		gpuq6_settled_us(estimate, rel, candidate->scan, ncolumns, engine.cpu_threads);
	if (!by_cost || gpuq6_pays_off(estimate, candidate->settled_us))
		return NULL;
	if (gpuq6_table_is_keepable(rel) && candidate->scan->allvisfrac < 0.5)
		return TOO_SLOW " until the table has been vacuumed";
	return TOO_SLOW;
}

static const char *
check_candidate(PlannerInfo *root, RelOptInfo *grouped, Candidate *candidate)
{
	const char *reason = check_shape(root, candidate->scan);
	Relation	rel;
	int			ncolumns = 0;

	if (reason != NULL)
		return reason;
	candidate->aggrefs = distinct_aggrefs(grouped->reltarget->exprs, candidate->having);

	/* The planner does this only after the hook, and will then do it again. */
	set_cheapest(grouped);
	candidate->stock = grouped->cheapest_total_path;
	candidate->offload.estimate =
		gpuq6_estimate(candidate->stock, candidate->scan, candidate->aggrefs);
	if (gpuq6_mode == MODE_AUTO && gpuq6_is_trivial(&candidate->offload.estimate))
		return TOO_SLOW;
	if (gpuq6_mode == MODE_AUTO &&
		gpuq6_hinders_parallel_scan(root, grouped, candidate->scan))
		return "a larger table around it could no longer be scanned in parallel";
	if (candidate->aggrefs == NIL)
		return "no aggregate's result is used";

	rel = table_open(planner_rt_fetch(candidate->scan->relid, root)->relid, NoLock);
	reason = gpuq6_table_refusal(rel);
	if (reason == NULL)
		reason = check_expressions(root, rel, candidate, &ncolumns);
	if (reason == NULL)
		reason = check_engine(root, rel, candidate, ncolumns);
	table_close(rel, NoLock);
	return reason;
}

static void
consider_aggregate(PlannerInfo *root, RelOptInfo *input, RelOptInfo *grouped,
				   List *having)
{
	Candidate	candidate = {.scan = input, .having = having};
	bool		is_empty = IS_DUMMY_REL(input);
	List	  **verdicts = wanted_verdicts(root);
	const char *reason;

	if (gpuq6_mode == MODE_OFF)
		reason = "gpuq6.mode is off";
	else if (is_empty)
		reason = "the planner has proved that no row qualifies";
	else
		reason = check_candidate(root, grouped, &candidate);

	if (reason == NULL)
	{
		if (IsA(candidate.stock, MinMaxAggPath))
			candidate.stock = plain_aggregate_path(root, grouped, &candidate);
		grouped->pathlist = list_make1(gpuq6_create_path(grouped, &candidate));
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

static void
create_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
				   RelOptInfo *output, void *extra)
{
	if (next_hook != NULL)
		next_hook(root, stage, input, output, extra);

	if (stage == UPPERREL_GROUP_AGG && !IS_OTHER_REL(output) &&
		(gpuq6_mode != MODE_OFF || wanted_verdicts(root) != NULL) &&
		gpuq6_extension_exists())
		consider_aggregate(root, input, output,
						   (List *) ((GroupPathExtraData *) extra)->havingQual);
}

void
gpuq6_install_planner_hook(void)
{
	next_hook = create_upper_paths_hook;
	create_upper_paths_hook = create_upper_paths;
}
