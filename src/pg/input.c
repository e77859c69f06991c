/*
 * input.c
 *	  Finding the table that an aggregate reads, through the subqueries around it.
 *
 * The planner flattens most views and subqueries.  One that it leaves, such as a
 * security barrier, can still be seen through if it only filters and projects.  Its
 * own quals are tested before those from outside, and so keep hidden rows from
 * faulting.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/planner.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"

#include "pg/input.h"
#include "pg/quals.h"

#define NOT_A_TABLE "the aggregate's input is not a table"

/* A whole-row reference stays, for lowering to refuse. */
static Node *
replace_columns(Node *node, List *columns)
{
	if (node != NULL && IsA(node, Var) && ((Var *) node)->varattno > 0)
		return (Node *) copyObject(
			get_tle_by_resno(columns, ((Var *) node)->varattno)->expr);
	return expression_tree_mutator(node, replace_columns, columns);
}

/* A copy of expressions of the aggregate's input, in terms of the table. */
List *
gpuq6_over_table(const Input *input, List *exprs)
{
	return input->columns != NIL
			   ? (List *) replace_columns((Node *) exprs, input->columns)
			   : copyObject(exprs);
}

/* Its initplans and parameters would belong to a plan that does not run. */
static bool
only_filters_and_projects(const RelOptInfo *rel)
{
	Query *query = rel->subroot->parse;

	return !query->hasAggs && query->groupClause == NIL && query->groupingSets == NIL &&
		   !rel->subroot->hasHavingQual && !query->hasWindowFuncs &&
		   !query->hasTargetSRFs && query->distinctClause == NIL &&
		   query->sortClause == NIL && !limit_needed(query) &&
		   query->setOperations == NULL && query->rowMarks == NIL &&
		   query->targetList != NIL && rel->subroot->init_plans == NIL &&
		   rel->subplan_params == NIL &&
		   !contain_volatile_functions((Node *) query->targetList);
}

static void
add_quals(PlannerInfo *root, RelOptInfo *rel, Input *input)
{
	List	 *promotable = NIL;
	List	 *quals = gpuq6_order_quals(root, rel, &promotable);
	ListCell *cell;

	input->quals = list_concat(input->quals, gpuq6_over_table(input, quals));
	input->gates =
		list_concat(input->gates, extract_actual_clauses(rel->baserestrictinfo, true));
	foreach(cell, promotable)
		input->promotable =
			lappend_int(input->promotable, lfirst_int(cell) && rel == input->scan);
}

static const char *
enter_subquery(RelOptInfo *rel, Input *input)
{
	PlannerInfo *inner = rel->subroot;
	const char	*reason;
	int			 relid;

	if (inner == NULL || !only_filters_and_projects(rel))
		return NOT_A_TABLE;
	if (!bms_get_singleton_member(inner->all_baserels, &relid))
		return "joins are not supported";
	reason = gpuq6_find_input(inner, find_base_rel(inner, relid), input);
	if (reason == NULL)
		input->columns = gpuq6_over_table(input, inner->processed_tlist);
	return reason;
}

/* Fills in "input", which is zeroed.  Returns the reason for declining, or NULL. */
const char *
gpuq6_find_input(PlannerInfo *root, RelOptInfo *rel, Input *input)
{
	const RangeTblEntry *entry;
	const char			*reason = NULL;

	check_stack_depth();
	if (IS_JOIN_REL(rel))
		return "joins are not supported";
	if (rel->reloptkind != RELOPT_BASEREL || IS_DUMMY_REL(rel))
		return NOT_A_TABLE;

	entry = planner_rt_fetch(rel->relid, root);
	if (entry->rtekind == RTE_SUBQUERY)
		reason = enter_subquery(rel, input);
	else if (entry->rtekind != RTE_RELATION)
		reason = NOT_A_TABLE;
	else if (entry->tablesample != NULL)
		reason = "TABLESAMPLE is not supported";
	else
		*input = (Input){.root = root, .scan = rel};

	input->hides_rows |= entry->security_barrier || entry->securityQuals != NIL;
	if (reason == NULL)
		add_quals(root, rel, input);
	return reason;
}
