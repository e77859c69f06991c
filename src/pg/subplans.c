/*
 * subplans.c
 *	  The subqueries that the planner leaves in expressions.
 *
 * NOT IN cannot be a join, and nor can IN within a policy.  If the planner would hash
 * the subquery's rows, they are few and the same for every row.  Then x IN (subquery)
 * is x = ANY (array), and the array is an argument that the same subplan makes.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "pg/subplans.h"

/* What is within a further subquery is out of sight, so that counts too. */
bool
gpuq6_has_volatile_subplan(Node *node, PlannerInfo *root)
{
	const PlannerInfo *inner;

	if (node == NULL)
		return false;
	if (IsA(node, RestrictInfo))
		return gpuq6_has_volatile_subplan((Node *) ((RestrictInfo *) node)->clause,
										  root);
	if (IsA(node, SubPlan))
	{
		inner = list_nth(root->glob->subroots, ((SubPlan *) node)->plan_id - 1);
		if (inner->parse->hasSubLinks ||
			contain_volatile_functions((Node *) inner->parse))
			return true;
	}
	return expression_tree_walker(node, gpuq6_has_volatile_subplan, root);
}

static Expr *
membership_test(const SubPlan *hashed)
{
	OpExpr			  *equality = (OpExpr *) hashed->testexpr;
	Node			  *element = IsA(equality, OpExpr) ? lsecond(equality->args) : NULL;
	SubPlan			  *list;
	ScalarArrayOpExpr *test;

	if (element != NULL && IsA(element, RelabelType))
		element = (Node *) ((RelabelType *) element)->arg;
	if (element == NULL || !IsA(element, Param) ||
		!OidIsValid(get_array_type(hashed->firstColType)))
		return NULL;

	list = copyObject((SubPlan *) hashed);
	list->subLinkType = ARRAY_SUBLINK;
	list->testexpr = NULL;
	list->paramIds = NIL;
	list->useHashTable = false;

	test = makeNode(ScalarArrayOpExpr);
	test->opno = equality->opno;
	test->useOr = true;
	test->inputcollid = equality->inputcollid;
	test->args = list_make2(linitial(equality->args), list);
	set_sa_opfuncid(test);
	return (Expr *) test;
}

/* Returns the qual itself unless it is IN or NOT IN of such a subquery. */
Expr *
gpuq6_subplan_as_list(PlannerInfo *root, Expr *qual)
{
	SubPlan *subplan = (SubPlan *) (is_notclause(qual) ? get_notclausearg(qual) : qual);
	Expr	*test;

	if (!IsA(subplan, SubPlan) || !subplan->useHashTable ||
		gpuq6_has_volatile_subplan((Node *) subplan, root) ||
		(test = membership_test(subplan)) == NULL)
		return qual;
	return is_notclause(qual) ? make_notclause(test) : test;
}

/* The planner makes an initplan of any other array without parameters. */
bool
gpuq6_is_list_subplan(const Node *node)
{
	return IsA(node, SubPlan) &&
		   ((const SubPlan *) node)->subLinkType == ARRAY_SUBLINK &&
		   ((const SubPlan *) node)->args == NIL;
}

bool
gpuq6_has_row_subplan(Node *node, void *unused)
{
	if (node == NULL || gpuq6_is_list_subplan(node))
		return false;
	return IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) ||
		   expression_tree_walker(node, gpuq6_has_row_subplan, unused);
}
