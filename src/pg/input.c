/*
 * input.c
 *	  What becomes of each relation in an aggregate's FROM.
 *
 * The planner flattens most views and subqueries.  One that it leaves, such as a
 * security barrier, can still be seen through if it only filters and projects a table.
 * Its own quals are tested before those from outside, and so keep hidden rows from
 * faulting.  One that groups may run on the device too.  Any other relation of a join
 * is streamed, if it is small.
 */
#include "postgres.h"

#include "access/table.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/planner.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/builtins.h"

#include "pg/input.h"
#include "pg/partitions.h"
#include "pg/quals.h"
#include "pg/source.h"
#include "pg/subplans.h"
#include "pg/visibility.h"

/* A whole-row reference stays, for lowering to refuse. */
static Node *
replace_columns(Node *node, List *columns)
{
	if (node != NULL && IsA(node, Var) && ((Var *) node)->varattno > 0)
		return (Node *) copyObject(
			get_tle_by_resno(columns, ((Var *) node)->varattno)->expr);
	return expression_tree_mutator(node, replace_columns, columns);
}

/* A copy of expressions of "rel", in terms of the input as far as that is known. */
static List *
over_input(const Input *input, const RelOptInfo *rel, List *exprs)
{
	exprs = copyObject(exprs);
	ChangeVarNodes((Node *) exprs, (int) rel->relid, input->offload->varno, 0);
	return input->columns != NIL
			   ? (List *) replace_columns((Node *) exprs, input->columns)
			   : exprs;
}

/* Returns them as the query has them. */
static List *
add_quals(Planning *planning, PlannerInfo *root, RelOptInfo *rel, Input *input)
{
	OffloadRel *offload = input->offload;
	List	   *quals = gpuq6_order_quals(root, rel);
	ListCell   *cell;

	foreach(cell, over_input(input, rel, quals))
		offload->quals =
			lappend(offload->quals, gpuq6_subplan_as_list(root, lfirst(cell)));
	planning->gates = list_concat(planning->gates,
								  extract_actual_clauses(rel->baserestrictinfo, true));
	return quals;
}

static const char *
use_table(PlannerInfo *root, RelOptInfo *rel, Input *input)
{
	const char *reason = NULL;
	ListCell   *cell;

	input->offload->relid = planner_rt_fetch(rel->relid, root)->relid;
	input->tables = gpuq6_planned_tables(root, rel);
	foreach(cell, input->tables)
	{
		Oid relid = planner_rt_fetch(lfirst_node(RelOptInfo, cell)->relid, root)->relid;
		Relation table = table_open(relid, NoLock);

		input->offload->table_relids = lappend_oid(input->offload->table_relids, relid);
		reason = reason != NULL ? reason : gpuq6_table_refusal(table);
		table_close(table, NoLock);
	}
	return reason;
}

/*
 * Whether it does no more than join, filter, group, sort and project.  Initplans and
 * parameters would belong to a plan that does not run.
 */
bool
gpuq6_is_plain_subquery(const RelOptInfo *rel)
{
	Query *query = rel->subroot->parse;

	return query->groupingSets == NIL && !query->hasWindowFuncs &&
		   !query->hasTargetSRFs && !limit_needed(query) &&
		   query->setOperations == NULL && query->rowMarks == NIL &&
		   rel->subroot->init_plans == NIL && rel->subplan_params == NIL;
}

static bool
only_filters_and_projects(const RelOptInfo *rel)
{
	Query *query = rel->subroot->parse;

	return gpuq6_is_plain_subquery(rel) && !query->hasAggs &&
		   query->groupClause == NIL && !rel->subroot->hasHavingQual &&
		   query->distinctClause == NIL && query->sortClause == NIL &&
		   query->targetList != NIL &&
		   !contain_volatile_functions((Node *) query->targetList);
}

static const char *find_rows(Planning *planning, PlannerInfo *root, RelOptInfo *rel,
							 Input *input);

static const char *
enter_subquery(Planning *planning, RelOptInfo *rel, Input *input)
{
	PlannerInfo *inner = rel->subroot;
	const char	*reason;
	int			 relid;

	if (inner == NULL || !only_filters_and_projects(rel))
		return rel == input->rel ? gpuq6_describe_subquery(planning, input)
								 : NOT_A_TABLE;
	if (!bms_get_singleton_member(inner->all_baserels, &relid))
		return "a join within a security barrier, or a subquery with OFFSET, is not "
			   "supported";
	reason = find_rows(planning, inner, find_base_rel(inner, relid), input);
	if (reason == NULL)
		input->columns =
			over_input(input, find_base_rel(inner, relid), inner->processed_tlist);
	return reason;
}

static const char *
find_rows(Planning *planning, PlannerInfo *root, RelOptInfo *rel, Input *input)
{
	const RangeTblEntry *entry = planner_rt_fetch(rel->relid, root);
	const char			*reason;

	check_stack_depth();
	if (IS_DUMMY_REL(rel) ||
		(entry->rtekind != RTE_SUBQUERY && entry->rtekind != RTE_RELATION))
		return NOT_A_TABLE;
	if (entry->rtekind == RTE_SUBQUERY)
		reason = enter_subquery(planning, rel, input);
	else
		reason = entry->tablesample != NULL ? "TABLESAMPLE is not supported"
											: use_table(root, rel, input);

	planning->hides_rows |= entry->security_barrier || entry->securityQuals != NIL;
	if (reason == NULL)
		input->filter = add_quals(planning, root, rel, input);
	if (reason == NULL && gpuq6_has_row_subplan((Node *) input->offload->quals, NULL))
		return RUNS_FOR_EACH_ROW;
	return reason;
}

/*
 * The stock plan has the relation too.  Making a plan of a subquery changes its
 * PlannerInfo if that has any of these, and so cannot be done twice.
 */
static bool
can_plan_twice(const PlannerInfo *root)
{
	check_stack_depth();
	if (root->append_rel_list != NIL || root->init_plans != NIL ||
		root->minmax_aggs != NIL || root->parse->groupingSets != NIL ||
		root->rowMarks != NIL)
		return false;
	for (int i = 1; i < root->simple_rel_array_size; i++)
	{
		const RelOptInfo *rel = root->simple_rel_array[i];

		if (rel != NULL && rel->subroot != NULL && !can_plan_twice(rel->subroot))
			return false;
	}
	return true;
}

/*
 * A fallback runs it a second time, which a recursive query's working table rules out.
 */
static bool
can_run_twice(PlannerInfo *root, const RelOptInfo *rel)
{
	const RangeTblEntry *entry = planner_rt_fetch(rel->relid, root);
	List *exprs = list_make5(entry->functions, entry->tablefunc, entry->values_lists,
							 entry->subquery, rel->reltarget->exprs);

	return !entry->self_reference &&
		   !gpuq6_has_volatile_subplan(
			   (Node *) list_make4(entry->functions, entry->values_lists,
								   rel->reltarget->exprs, rel->baserestrictinfo),
			   root) &&
		   (rel->subroot == NULL || can_plan_twice(rel->subroot)) &&
		   !contain_volatile_functions(
			   (Node *) list_make3(exprs, entry->tablesample, rel->baserestrictinfo));
}

/* Why PostgreSQL cannot run the relation as a side of a join, or NULL. */
const char *
gpuq6_stream_refusal(PlannerInfo *root, const RelOptInfo *rel)
{
	if (rel->rows > MAX_STREAMED_ROWS)
		return psprintf("PostgreSQL would have to stream more than %d rows",
						MAX_STREAMED_ROWS);
	for (int i = 1; i < root->simple_rel_array_size; i++)
	{
		const RelOptInfo *each = root->simple_rel_array[i];

		if (each != NULL &&
			(each == rel || bms_equal(each->top_parent_relids, rel->relids)) &&
			!can_run_twice(root, each))
			return "it cannot be streamed, since it could not be run again after a "
				   "fallback";
	}
	return NULL;
}

/* Returns the reason for declining, or NULL. */
const char *
gpuq6_add_input(Candidate *candidate, RelOptInfo *rel, int depth)
{
	Planning   *planning = candidate->planning;
	bool		is_outermost = candidate->root == planning->root;
	Input	   *input = palloc(sizeof(Input));
	const char *reason;

	if (list_length(planning->inputs) == MAX_OFFLOAD_RELS)
		return psprintf("the query has more than %d relations", MAX_OFFLOAD_RELS);
	if (rel->lateral_relids != NULL)
		return "a relation that refers to another with LATERAL is not supported";

	*input =
		(Input){.rel = rel, .offload = palloc0(sizeof(OffloadRel)), .depth = depth};
	candidate->inputs = lappend(candidate->inputs, input);
	planning->inputs = lappend(planning->inputs, input);
	input->offload->varno = list_length(planning->inputs);
	namestrcpy(&input->offload->alias,
			   planner_rt_fetch(rel->relid, candidate->root)->eref->aliasname);

	if (is_outermost && bms_is_member((int) rel->relid, planning->streamed))
	{
		input->offload->kind = REL_STREAM;
		return NULL;
	}
	reason = find_rows(planning, candidate->root, rel, input);
	if (reason != NULL && is_outermost)
		planning->blamed = (int) rel->relid;
	return reason;
}
