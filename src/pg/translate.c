/*
 * translate.c
 *	  From an expression of the query to one of the offload's relations.
 *
 * An outer join makes a relation's attributes NULL.  An expression that stands for an
 * attribute, as a placeholder does, has to become NULL with them.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"

#include "pg/input.h"

static Node *
attribute_like(const Input *input, int attnum, const Node *expr)
{
	return (Node *) makeVar(input->offload->varno, (AttrNumber) attnum, exprType(expr),
							exprTypmod(expr), exprCollation(expr), 0);
}

static Node *
null_with_row(const Input *input, Node *expr)
{
	CaseExpr *choice;
	CaseWhen *when;

	if (input->depth == 0 ||
		(IsA(expr, Var) && ((Var *) expr)->varno == input->offload->varno))
		return expr;

	when = makeNode(CaseWhen);
	when->expr = (Expr *) makeVar(input->offload->varno, ROW_EXISTS_ATTRIBUTE, BOOLOID,
								  -1, InvalidOid, 0);
	when->result = (Expr *) expr;
	choice = makeNode(CaseExpr);
	choice->casetype = exprType(expr);
	choice->casecollid = exprCollation(expr);
	choice->args = list_make1(when);
	choice->defresult =
		(Expr *) makeNullConst(choice->casetype, exprTypmod(expr), choice->casecollid);
	return (Node *) choice;
}

/* They may differ in the outer joins that they have passed. */
static bool
is_same_column(const Node *a, const Node *b)
{
	if (IsA(a, Var) && IsA(b, Var))
		return ((Var *) a)->varno == ((Var *) b)->varno &&
			   ((Var *) a)->varattno == ((Var *) b)->varattno;
	return IsA(a, PlaceHolderVar) && IsA(b, PlaceHolderVar) &&
		   ((PlaceHolderVar *) a)->phid == ((PlaceHolderVar *) b)->phid;
}

/* NULL unless a streamed input yields the Var or placeholder. */
static Node *
streamed_column(const Candidate *candidate, const Node *column)
{
	ListCell *each;
	ListCell *cell;

	foreach(each, candidate->inputs)
	{
		const Input *input = lfirst(each);

		foreach(cell,
				input->offload->kind == REL_STREAM ? input->rel->reltarget->exprs : NIL)
		{
			if (is_same_column(lfirst(cell), column))
				return attribute_like(input, foreach_current_index(cell) + 1, column);
		}
	}
	return NULL;
}

/* Of the inputs among the relations, one that is NULL only when all are; or NULL. */
static const Input *
outermost_input(const Candidate *candidate, Relids relids)
{
	const Input *found = NULL;
	ListCell	*cell;

	foreach(cell, candidate->inputs)
	{
		const Input *input = lfirst(cell);

		if (bms_is_member((int) input->rel->relid, relids) &&
			(found == NULL || input->depth < found->depth))
			found = input;
	}
	return found;
}

/* The planner puts NULL in place of a subquery's output that nothing above it needs. */
static bool
may_be_blanked(const RelOptInfo *rel, AttrNumber attnum)
{
	return rel->subroot != NULL &&
		   bms_is_empty(rel->attr_needed[attnum - rel->min_attr]);
}

static Node *translate(Node *node, Candidate *candidate);

static Node *
translate_var(Candidate *candidate, Var *var)
{
	const Input *input =
		outermost_input(candidate, bms_make_singleton((int) var->varno));

	if (input == NULL || input->offload->kind == REL_STREAM ||
		may_be_blanked(input->rel, var->varattno))
		return NULL;
	if (input->columns == NIL || var->varattno <= 0)
		return attribute_like(input, var->varattno, (Node *) var);
	return null_with_row(
		input,
		(Node *) copyObject(get_tle_by_resno(input->columns, var->varattno)->expr));
}

static Node *
translate_placeholder(Candidate *candidate, PlaceHolderVar *placeholder)
{
	const Input *input = list_length(candidate->inputs) == 1
							 ? linitial(candidate->inputs)
							 : outermost_input(candidate, placeholder->phrels);

	return input != NULL ? null_with_row(input, translate((Node *) placeholder->phexpr,
														  candidate))
						 : NULL;
}

static Node *
translate(Node *node, Candidate *candidate)
{
	Node *column;

	if (node == NULL || (!IsA(node, Var) && !IsA(node, PlaceHolderVar)))
		return expression_tree_mutator(node, translate, candidate);

	column = streamed_column(candidate, node);
	if (column == NULL)
		column = IsA(node, Var)
					 ? translate_var(candidate, (Var *) node)
					 : translate_placeholder(candidate, (PlaceHolderVar *) node);
	candidate->is_untranslatable |= column == NULL;
	return column != NULL ? column : node;
}

/* Returns a copy.  What cannot be translated sets candidate->is_untranslatable. */
void *
gpuq6_translate(Candidate *candidate, void *tree)
{
	return translate(tree, candidate);
}
