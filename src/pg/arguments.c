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

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "executor/nodeSubplan.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/resowner.h"

#include "pg/arguments.h"
#include "pg/compat.h"

/* Whether an evaluation is under way in a subtransaction. */
static bool guarding;

/*
 * Replaces each largest expression without a column by a Param that gives its
 * position in "arguments".  The tree must have no volatile function or subplan.
 */
Node *
gpuq6_extract_arguments(Node *tree, List **arguments)
{
	Param *placeholder;

	if (tree == NULL)
		return NULL;
	if (IsA(tree, List) || IsA(tree, TargetEntry) || IsA(tree, Aggref) ||
		IsA(tree, SortGroupClause) || IsA(tree, CaseWhen) || contain_var_clause(tree))
		return expression_tree_mutator(tree, gpuq6_extract_arguments, arguments);

	placeholder = makeNode(Param);
	placeholder->paramkind = PARAM_EXTERN;
	placeholder->paramid = list_length(*arguments);
	placeholder->paramtype = exprType(tree);
	placeholder->paramtypmod = -1;
	placeholder->location = -1;
	*arguments = lappend(*arguments, tree);
	return (Node *) placeholder;
}

typedef struct InitplanSearch
{
	Bitmapset *params; /* that initplans set */
	bool	   conditional;
} InitplanSearch;

/* Whether evaluating the node always evaluates all that is directly below it. */
static bool
evaluates_all(Node *node)
{
	return IsA(node, List) || IsA(node, TargetEntry) || IsA(node, OpExpr) ||
		   IsA(node, FuncExpr) || IsA(node, RelabelType) || IsA(node, CoerceViaIO) ||
		   IsA(node, NullTest) ||
		   (IsA(node, Aggref) && ((Aggref *) node)->aggfilter == NULL);
}

static bool
find_conditional_initplan(Node *node, InitplanSearch *outer)
{
	InitplanSearch inner = *outer;

	if (node == NULL)
		return false;
	if (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC)
		return outer->conditional &&
			   bms_is_member(((Param *) node)->paramid, outer->params);
	inner.conditional |= !evaluates_all(node);
	return expression_tree_walker(node, find_conditional_initplan, &inner);
}

/*
 * Initplans are run before any row is seen, as a Gather or an index scan would
 * run them.  That will not do for one that the query guards with a condition.
 * "gates" are the one-time filters, each of which guards all that follows it.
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
	return find_conditional_initplan(rest, &search);
}

/* An initplan must not run inside the subtransaction: it may leave buffers pinned. */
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
evaluate(List *states, ExprContext *econtext, NullableDatum *values)
{
	ListCell *cell;

	foreach(cell, states)
	{
		ExprState	  *state = lfirst(cell);
		NullableDatum *value = &values[foreach_current_index(cell)];

		value->value = ExecEvalExpr(state, econtext, &value->isnull);
	}
}

/* Errors that are about the session rather than the expression. */
static bool
must_rethrow(int sqlerrcode)
{
	return ERRCODE_TO_CATEGORY(sqlerrcode) == ERRCODE_OPERATOR_INTERVENTION ||
		   ERRCODE_TO_CATEGORY(sqlerrcode) == ERRCODE_TRANSACTION_ROLLBACK ||
		   sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE;
}

static bool
evaluate_guarded(List *states, ExprContext *econtext, NullableDatum *values)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	guarding = true;
	PG_TRY();
	{
		evaluate(states, econtext, values);
		guarding = false;
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		guarding = false;
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;

	if (error != NULL && must_rethrow(error->sqlerrcode))
		ReThrowError(error);
	return error == NULL;
}

/* Fills in one value for each state, in the current memory context. */
bool
gpuq6_evaluate_arguments(List *states, ExprContext *econtext, NullableDatum *values,
						 Error *err)
{
	bool	  can_raise = false;
	ListCell *cell;

	foreach(cell, states)
	{
		Node *expr = (Node *) ((ExprState *) lfirst(cell))->expr;

		run_initplans(expr, econtext);
		can_raise |= !IsA(expr, Const) && !IsA(expr, Param);
	}

	if (!can_raise)
		evaluate(states, econtext, values);
	else if (guarding) /* or a recursive function would be retried at every level */
		return error_set(err, "a stable expression cannot be tried within another");
	else if (!subtransaction_is_allowed())
		return error_set(err,
						 "a stable expression cannot be tried in a parallel query");
	else if (!evaluate_guarded(states, econtext, values))
		return error_set(err, "a stable expression raised an error");
	return true;
}
