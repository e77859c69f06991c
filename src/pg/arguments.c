/*
 * arguments.c
 *	  The parts of a query that are the same for every row.
 *
 * Constants, parameters and stable expressions of them are evaluated by
 * PostgreSQL, once for each execution.  The stock plan might never reach one of
 * them, so an error in one is not raised: the query falls back, and PostgreSQL
 * raises it or not.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "executor/nodeSubplan.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "pg/arguments.h"
#include "pg/guard.h"
#include "pg/subplans.h"

typedef struct Evaluation
{
	List		  *states;
	ExprContext	  *econtext;
	NullableDatum *values;
} Evaluation;

/* The kinds of node that may stand above a column.  All their children are values. */
bool
gpuq6_is_known_node(const Node *node)
{
	switch (nodeTag(node))
	{
		case T_ArrayExpr:
		case T_BoolExpr:
		case T_BooleanTest:
		case T_CaseExpr:
		case T_CaseWhen:
		case T_CoalesceExpr:
		case T_CoerceViaIO:
		case T_DistinctExpr:
		case T_FuncExpr:
		case T_List:
		case T_MinMaxExpr:
		case T_NullIfExpr:
		case T_NullTest:
		case T_OpExpr:
		case T_RelabelType:
		case T_RowExpr:
		case T_ScalarArrayOpExpr:
		case T_SubscriptingRef:
			return true;
		default:
			return false;
	}
}

/* The operand of a CASE stands first in each comparison, perhaps under casts. */
static Node *
fill_case_test(Node *node, Node *operand)
{
	if (node == NULL || IsA(node, CaseTestExpr))
		return node != NULL ? operand : NULL;
	if (IsA(node, CaseExpr) || !gpuq6_is_known_node(node))
		return node;
	return expression_tree_mutator(node, fill_case_test, operand);
}

/* Whether it may depend on the operand of a CASE around it. */
bool
gpuq6_has_case_test(Node *node, void *context)
{
	return node != NULL && (IsA(node, CaseTestExpr) ||
							expression_tree_walker(node, gpuq6_has_case_test, context));
}

/*
 * Turns CASE x WHEN a into CASE WHEN x = a, unless a test is left that may be of x. Nor
 * may x have such a CASE itself, or the tree would grow exponentially.
 */
static Node *
expand_case(CaseExpr *simple)
{
	CaseExpr *searched;
	ListCell *cell;

	if (gpuq6_has_case_test((Node *) simple->arg, NULL))
		return (Node *) simple;
	searched = makeNode(CaseExpr);
	*searched = *simple;
	searched->args = NIL;
	foreach(cell, simple->args)
	{
		CaseWhen *when = makeNode(CaseWhen);

		*when = *lfirst_node(CaseWhen, cell);
		searched->args = lappend(searched->args, when);

		if (gpuq6_has_case_test(fill_case_test((Node *) when->expr, NULL), NULL))
			return (Node *) simple;
		when->expr = (Expr *) fill_case_test((Node *) when->expr, (Node *) simple->arg);
	}
	searched->arg = NULL;
	return (Node *) searched;
}

static Node *
extract_arguments(Node *tree, List **arguments)
{
	Param *placeholder;

	CHECK_FOR_INTERRUPTS();
	if (tree == NULL || IsA(tree, SortGroupClause))
		return tree;
	if (IsA(tree, List) || IsA(tree, TargetEntry) || IsA(tree, Aggref) ||
		IsA(tree, CaseWhen))
		return expression_tree_mutator(tree, extract_arguments, arguments);

	/* A subplan must be an argument by itself; see run_initplans(). */
	if (contain_var_clause(tree) || (!IsA(tree, SubPlan) && contain_subplans(tree)))
	{
		if (IsA(tree, CaseExpr) && ((CaseExpr *) tree)->arg != NULL)
			tree = expand_case((CaseExpr *) tree);
		if (!gpuq6_is_known_node(tree) ||
			(IsA(tree, CaseExpr) && ((CaseExpr *) tree)->arg != NULL))
			return tree;
		return expression_tree_mutator(tree, extract_arguments, arguments);
	}

	placeholder = makeNode(Param);
	placeholder->paramkind = PARAM_EXTERN;
	placeholder->paramid = list_length(*arguments);
	placeholder->paramtype = exprType(tree);
	placeholder->paramtypmod = exprTypmod(tree);
	placeholder->paramcollid = exprCollation(tree);
	placeholder->location = -1;
	*arguments = lappend(*arguments, tree);
	return (Node *) placeholder;
}

/* Those that a join can make NULL have been translated; see translate.c. */
static Node *
drop_placeholders(Node *node, void *context)
{
	if (node != NULL && IsA(node, PlaceHolderVar))
		return drop_placeholders((Node *) ((PlaceHolderVar *) node)->phexpr, context);
	return expression_tree_mutator(node, drop_placeholders, context);
}

/*
 * Replaces each largest expression without a column by a Param that gives its
 * position in "arguments".  Nothing in the tree may be volatile or run for each row.
 * What this does not look into is left for lowering to refuse.
 */
Node *
gpuq6_extract_arguments(Node *tree, List **arguments)
{
	return extract_arguments(drop_placeholders(tree, NULL), arguments);
}

/* The reverse, with Consts of the values.  Unknown nodes are again left alone. */
Node *
gpuq6_insert_arguments(Node *tree, NullableDatum *values)
{
	Param *param = (Param *) tree;
	int16  length;
	bool   by_value;

	if (tree == NULL || (IsA(tree, CaseExpr) && ((CaseExpr *) tree)->arg != NULL))
		return tree;
	if (!IsA(tree, Param))
		return gpuq6_is_known_node(tree)
				   ? expression_tree_mutator(tree, gpuq6_insert_arguments, values)
				   : tree;

	get_typlenbyval(param->paramtype, &length, &by_value);
	return (Node *) makeConst(param->paramtype, param->paramtypmod, param->paramcollid,
							  length, values[param->paramid].value,
							  values[param->paramid].isnull, by_value);
}

/* What is known of the arguments at plan time: all but constants count as NULL. */
NullableDatum *
gpuq6_constant_arguments(List *arguments)
{
	NullableDatum *values = palloc(list_length(arguments) * sizeof(NullableDatum));
	ListCell	  *cell;

	foreach(cell, arguments)
	{
		Const *constant = lfirst(cell);

		values[foreach_current_index(cell)] =
			IsA(constant, Const)
				? (NullableDatum){constant->constvalue, constant->constisnull}
				: (NullableDatum){.isnull = true};
	}
	return values;
}

typedef struct InitplanSearch
{
	Bitmapset *params; /* that initplans set */
	List	  *gates;  /* that need not be looked at again */
	bool	   conditional;
} InitplanSearch;

/* Whether evaluating the node always evaluates all that is directly below it. */
static bool
evaluates_all(Node *node)
{
	return IsA(node, List) || IsA(node, TargetEntry) || IsA(node, OpExpr) ||
		   IsA(node, FuncExpr) || IsA(node, RelabelType) || IsA(node, CoerceViaIO) ||
		   IsA(node, NullTest) || IsA(node, ScalarArrayOpExpr) ||
		   IsA(node, ArrayExpr) || IsA(node, NullIfExpr) || IsA(node, DistinctExpr) ||
		   IsA(node, MinMaxExpr) || IsA(node, BooleanTest) || is_notclause(node) ||
		   (IsA(node, Aggref) && ((Aggref *) node)->aggfilter == NULL);
}

static bool
find_conditional_initplan(Node *node, InitplanSearch *outer)
{
	InitplanSearch inner = *outer;

	if (node == NULL || list_member(outer->gates, node))
		return false;
	if (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC)
		return outer->conditional &&
			   bms_is_member(((Param *) node)->paramid, outer->params);
	if (gpuq6_is_list_subplan(node))
		return outer->conditional;
	inner.conditional |= !evaluates_all(node);
	return expression_tree_walker(node, find_conditional_initplan, &inner);
}

/*
 * Initplans, and subplans that make lists, are run before any row is seen, as a Gather
 * or an index scan would run them.  That will not do for one that the query guards with
 * a condition.  "gates" are the one-time filters, each of which guards all that follows
 * it.
 */
bool
gpuq6_has_conditional_initplan(List *gates, Node *rest, List *initplans)
{
	InitplanSearch search = {0};
	ListCell	  *plan;
	ListCell	  *param;
	ListCell	  *gate;

	foreach(plan, initplans)
	{
		foreach(param, lfirst_node(SubPlan, plan)->setParam)
			search.params = bms_add_member(search.params, lfirst_int(param));
	}
	foreach(gate, gates)
	{
		if (find_conditional_initplan(lfirst(gate), &search))
			return true;
		search.conditional = true;
	}
	search.gates = gates;
	return find_conditional_initplan(rest, &search);
}

/* No subquery may run inside the subtransaction: it may leave buffers pinned. */
static bool
run_initplans(Node *node, ExprContext *econtext)
{
	if (node == NULL)
		return false;
	if (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC)
	{
		ParamExecData *param =
			&econtext->ecxt_param_exec_vals[((Param *) node)->paramid];

		if (param->execPlan != NULL)
			ExecSetParamPlan(param->execPlan, econtext);
	}
	return expression_tree_walker(node, run_initplans, econtext);
}

static void
evaluate_some(const Evaluation *evaluation, bool subplans)
{
	ListCell *cell;

	foreach(cell, evaluation->states)
	{
		NullableDatum *value = &evaluation->values[foreach_current_index(cell)];
		ExprState	  *state = lfirst(cell);

		if (IsA(state->expr, SubPlan) == subplans)
			value->value = ExecEvalExpr(state, evaluation->econtext, &value->isnull);
	}
}

static void
evaluate(void *context)
{
	evaluate_some(context, false);
}

/* Fills in one value for each state, in the current memory context. */
bool
gpuq6_evaluate_arguments(List *states, ExprContext *econtext, NullableDatum *values,
						 Error *err)
{
	Evaluation evaluation = {states, econtext, values};
	bool	   can_raise = false;
	ListCell  *cell;

	foreach(cell, states)
	{
		Node *expr = (Node *) ((ExprState *) lfirst(cell))->expr;

		run_initplans(expr, econtext);
		can_raise |= !IsA(expr, Const) && !IsA(expr, Param) && !IsA(expr, SubPlan);
	}
	evaluate_some(&evaluation, true);

	if (!can_raise)
		evaluate(&evaluation);
	else if (gpuq6_guard_refusal() != NULL)
		return error_set(err, "%s", gpuq6_guard_refusal());
	else if (!gpuq6_try(evaluate, &evaluation))
		return error_set(err, "a stable expression raised an error");
	return true;
}
