/*
 * grouping.c
 *	  What a query wants of its groups: keys, aggregates, and perhaps a limit.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_constraint.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"

#include "pg/arguments.h"
#include "pg/grouping.h"

static void
add_key(Candidate *candidate, Node *expr, SortGroupClause *clause)
{
	candidate->keys = lappend(candidate->keys, expr);
	candidate->key_clauses = lappend(candidate->key_clauses, clause);
}

/* A primary key does not hold across the children of a table. */
static bool
follows_from_keys(PlannerInfo *root, const Var *var, List *keys)
{
	const RangeTblEntry *entry = root->simple_rte_array[var->varno];
	List				*constraints = NIL;

	return entry->rtekind == RTE_RELATION &&
		   (!entry->inh || entry->relkind == RELKIND_PARTITIONED_TABLE) &&
		   check_functional_grouping(entry->relid, var->varno, 0, keys, &constraints);
}

/* Finds the aggregates, the GROUPING() calls, and the columns outside the keys. */
static bool
collect_outputs(Node *node, Candidate *candidate)
{
	if (node == NULL || list_member(candidate->keys, node))
		return false;
	if (IsA(node, Aggref))
		candidate->aggrefs = list_append_unique(candidate->aggrefs, node);
	else if (IsA(node, GroupingFunc))
		candidate->groupings = list_append_unique(candidate->groupings, node);
	else if (IsA(node, Var) ||
			 (IsA(node, PlaceHolderVar) && IS_JOIN_REL(candidate->scan)))
		add_key(candidate, node, NULL);
	else
		return expression_tree_walker(node, collect_outputs, candidate);
	return false;
}

/*
 * A key that is the same in all rows is left to the target list.  As a column of the
 * node it would be taken for the argument that it is computed from.
 */
static void
find_keys(PlannerInfo *root, Candidate *candidate)
{
	ListCell *cell;

	foreach(cell, candidate->clauses)
	{
		SortGroupClause *clause = lfirst(cell);
		Node			*expr = get_sortgroupclause_expr(clause, root->processed_tlist);

		if (contain_var_clause(expr) || contain_volatile_functions(expr) ||
			expression_returns_set(expr))
			add_key(candidate, expr, clause);
	}
	if (candidate->clauses != NIL && candidate->keys == NIL &&
		root->parse->groupingSets == NIL)
		add_key(candidate, makeBoolConst(true, false), NULL);
}

/* From a list of sortgrouprefs to one of the numbers of those keys. */
static List *
key_numbers(const Candidate *candidate, List *refs)
{
	List	 *numbers = NIL;
	ListCell *ref;
	ListCell *clause;

	foreach(ref, refs)
	{
		foreach(clause, candidate->clauses)
		{
			if ((int) lfirst_node(SortGroupClause, clause)->tleSortGroupRef ==
				lfirst_int(ref))
				numbers = lappend_int(numbers, foreach_current_index(clause));
		}
	}
	return numbers;
}

/*
 * A set makes some keys NULL, and the target list knows a key only by its expression.
 * So each must have a column, and be unlike the others.  The planner has expanded the
 * sets.
 */
static const char *
find_sets(PlannerInfo *root, Candidate *candidate)
{
	Offload *offload = &candidate->offload;

	ListCell *cell;

	if (list_length(list_concat_unique(NIL, candidate->keys)) !=
		list_length(candidate->clauses))
		return "a grouping set has a constant, or the same key twice";
	foreach(cell, root->parse->groupingSets)
		offload->sets = lappend(offload->sets, key_numbers(candidate, lfirst(cell)));
	foreach(cell, candidate->groupings)
		offload->groupings =
			lappend(offload->groupings,
					key_numbers(candidate, lfirst_node(GroupingFunc, cell)->refs));
	return NULL;
}

/* Returns the reason for declining, or NULL. */
const char *
gpuq6_find_outputs(Candidate *candidate)
{
	PlannerInfo *root = candidate->root;
	bool		 has_sets = root->parse->groupingSets != NIL;
	List		*keys;
	ListCell	*cell;

	find_keys(root, candidate);
	keys = list_copy(candidate->keys);
	collect_outputs((Node *) list_make2(candidate->targets, candidate->having),
					candidate);

	/* Such a column can join the keys only if it splits no group. */
	for_each_from(cell, candidate->keys, list_length(keys))
	{
		if (!candidate->offload.repeats_groups &&
			(has_sets || !IsA(lfirst(cell), Var) ||
			 !follows_from_keys(root, lfirst(cell), keys)))
			return "the result uses a column that is neither a key nor follows from "
				   "one";
	}
	if (expression_returns_set((Node *) candidate->keys))
		return "a set-returning function is not supported as a key";
	if (has_sets)
		return find_sets(root, candidate);
	if (candidate->groupings != NIL)
		return "GROUPING() without grouping sets is not supported";
	if (candidate->keys == NIL && candidate->aggrefs == NIL)
		return "no aggregate's result is used";
	return NULL;
}

static Node *
refer_to_outputs(Node *node, List *outputs)
{
	ListCell *cell;

	foreach(cell, outputs)
	{
		if (equal(node, lfirst(cell)))
			return (Node *) makeVar(1, (AttrNumber) (foreach_current_index(cell) + 1),
									exprType(node), exprTypmod(node),
									exprCollation(node), 0);
	}
	return expression_tree_mutator(node, refer_to_outputs, outputs);
}

/*
 * Whether it makes no difference how often, and how early, this is evaluated.  It is
 * guarded, as by a one-time filter, by there being any group.
 */
static bool
is_repeatable(PlannerInfo *root, Node *node)
{
	return !contain_volatile_functions(node) && !contain_subplans(node) &&
		   !gpuq6_has_conditional_initplan(list_make1(makeBoolConst(true, false)), node,
										   root->init_plans);
}

/* Whether the groups go to the query's LIMIT with nothing but a sort in between. */
bool
gpuq6_limit_applies(const Candidate *candidate)
{
	const Query *query = candidate->root->parse;

	return query->limitCount != NULL && !query->hasWindowFuncs &&
		   !query->hasTargetSRFs &&
		   (candidate->is_distinct || query->distinctClause == NIL);
}

/* Of an aggregate that feeds another, whose HAVING and targets the device computes. */
void
gpuq6_find_results(Candidate *candidate)
{
	List *outputs = gpuq6_candidate_outputs(candidate);

	candidate->offload.having = (Expr *) refer_to_outputs(
		(Node *) make_ands_explicit(candidate->having), outputs);
	candidate->offload.targets =
		(List *) refer_to_outputs((Node *) candidate->targets, outputs);
}

/* Fills in the offload's part for ranking, and adds to the arguments. */
void
gpuq6_find_ranking(Candidate *candidate)
{
	PlannerInfo *root = candidate->root;
	List	   **arguments = &candidate->planning->arguments;
	const Query *query = root->parse;
	Offload		*offload = &candidate->offload;
	List		*outputs = gpuq6_candidate_outputs(candidate);
	List		*limits = list_make1(query->limitCount);
	ListCell	*cell;

	offload->has_many_groups = candidate->estimate.ngroups >= MIN_RANKED_GROUPS;
	if (candidate->keys == NIL || offload->late_keys != NIL ||
		!is_repeatable(root, (Node *) candidate->having))
		return;
	if (candidate->having != NIL)
		offload->having = (Expr *) gpuq6_extract_arguments(
			refer_to_outputs((Node *) make_ands_explicit(candidate->having), outputs),
			arguments);

	if (query->limitOffset != NULL)
		limits = lappend(limits, query->limitOffset);
	if (!gpuq6_limit_applies(candidate) || !is_repeatable(root, (Node *) limits) ||
		contain_volatile_functions((Node *) candidate->targets))
		return;
	offload->limits = (List *) gpuq6_extract_arguments((Node *) limits, arguments);
	offload->keeps_ties = query->limitOption == LIMIT_OPTION_WITH_TIES;

	foreach(cell, candidate->targets)
	{
		Node *target = refer_to_outputs(lfirst(cell), outputs);

		if (!IsA(target, Var) && contain_var_clause(target) &&
			is_repeatable(root, target))
			offload->targets =
				lappend(offload->targets, gpuq6_extract_arguments(target, arguments));
	}
	foreach(cell, query->sortClause)
	{
		Node *expr = get_sortgroupclause_expr(lfirst(cell), root->processed_tlist);

		if (!is_repeatable(root, expr))
		{
			offload->keeps_ties = true;
			break;
		}
		offload->sort_clauses = lappend(offload->sort_clauses, lfirst(cell));
		offload->sort_keys = lappend(
			offload->sort_keys,
			gpuq6_extract_arguments(refer_to_outputs(expr, outputs), arguments));
	}
}
