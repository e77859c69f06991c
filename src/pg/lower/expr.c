/*
 * expr.c
 *	  From PostgreSQL's expression trees to the IR.
 *
 * One pass both checks and translates.  The planner runs it with the values of
 * constants alone, to learn whether the query is supported.  Each execution runs it
 * again with all arguments, since their values decide scales, units and zones.
 *
 * The trees have been through gpuq6_extract_arguments(), so every Param is an
 * argument, and every other node depends on a column.  What the device cannot compute
 * is tried again as a lookup table, from the innermost expression outward.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"

#include "pg/arguments.h"
#include "pg/lower/codebook.h"
#include "pg/lower/conditional.h"
#include "pg/lower/derived.h"
#include "pg/lower/expr.h"
#include "pg/lower/functions.h"
#include "pg/lower/in_list.h"
#include "pg/lower/lookup.h"
#include "pg/lower/output.h"
#include "pg/lower/vars.h"

static Value
truth_value(IrRef ref)
{
	return gpuq6_value(gpuq6_type_info(BOOLOID), ref);
}

Value
gpuq6_refuse_construct(Program *program, const char *construct)
{
	return gpuq6_refuse_value(program, psprintf("%s is not supported", construct));
}

/* A value keeps its meaning between a domain and its base type, and as bytes. */
static Value
lower_relabel(Program *program, RelabelType *expr)
{
	const TypeInfo *type = gpuq6_type_info(expr->resulttype);
	Value			value = gpuq6_lower_expr(program, expr->arg);

	if (value.type != type &&
		(value.type->class != CLASS_CODED || type->class != CLASS_CODED))
		return gpuq6_refuse_construct(
			program, psprintf("a cast to %s", format_type_be(expr->resulttype)));
	value.type = type;
	return value;
}

/* Something that is NULL where the expression is.  That needs no dictionary. */
IrRef
gpuq6_lower_presence(Program *program, Expr *expr)
{
	Var *var = (Var *) (IsA(expr, RelabelType) ? ((RelabelType *) expr)->arg : expr);

	if (IsA(expr, Param))
		return program->arguments[((Param *) expr)->paramid].isnull
				   ? gpuq6_ir_null(program)
				   : gpuq6_ir_const(program, true);
	if (!IsA(var, Var) || program->reads_outputs || program->refusal != NULL)
		return gpuq6_lower_expr(program, expr).ref;
	return gpuq6_var_presence(program, var);
}

static Value
lower_boolean(Program *program, BoolExpr *expr)
{
	IrRef	  result = gpuq6_lower_condition(program, linitial(expr->args));
	ListCell *cell;

	if (expr->boolop == NOT_EXPR)
		return truth_value(gpuq6_ir_unary(program, IR_NOT, result));
	for_each_from(cell, expr->args, 1)
	{
		result = gpuq6_ir(program, expr->boolop == AND_EXPR ? IR_AND : IR_OR, result,
						  gpuq6_lower_condition(program, lfirst(cell)));
	}
	return truth_value(result);
}

static Value
lower_null_test(Program *program, NullTest *test)
{
	IrRef ref;

	if (test->argisrow)
		return gpuq6_refuse_construct(program, "IS NULL of a row");
	ref = gpuq6_ir_unary(program, IR_IS_NULL, gpuq6_lower_presence(program, test->arg));
	return truth_value(
		test->nulltesttype == IS_NULL ? ref : gpuq6_ir_unary(program, IR_NOT, ref));
}

static Value
lower_boolean_test(Program *program, BooleanTest *test)
{
	BoolTestType type = test->booltesttype;
	IrRef		 ref = gpuq6_lower_condition(program, test->arg);

	if (type == IS_FALSE || type == IS_NOT_FALSE)
		ref = gpuq6_ir_unary(program, IR_NOT, ref);
	ref = gpuq6_ir_unary(
		program, type == IS_UNKNOWN || type == IS_NOT_UNKNOWN ? IR_IS_NULL : IR_IS_TRUE,
		ref);
	if (type == IS_NOT_TRUE || type == IS_NOT_FALSE || type == IS_NOT_UNKNOWN)
		ref = gpuq6_ir_unary(program, IR_NOT, ref);
	return truth_value(ref);
}

static const char *
construct_name(Expr *expr)
{
	switch (nodeTag(expr))
	{

		case T_CoerceViaIO:
		case T_CoerceToDomain:
			return psprintf("a cast to %s", format_type_be(exprType((Node *) expr)));
		default:
			return psprintf("this kind of %s expression",
							format_type_be(exprType((Node *) expr)));
	}
}

static Value
lower_node(Program *program, Expr *expr)
{
	switch (nodeTag(expr))
	{
		case T_Var:
			if (program->reads_outputs)
				return gpuq6_output_value(program, ((Var *) expr)->varattno - 1);
			return gpuq6_var_value(program, (Var *) expr);
		case T_Param:
			return gpuq6_argument_value(program,
										gpuq6_type_info(((Param *) expr)->paramtype),
										((Param *) expr)->paramid);
		case T_OpExpr:
			return gpuq6_lower_operator(program, (OpExpr *) expr);
		case T_FuncExpr:
			return gpuq6_lower_function(program, (FuncExpr *) expr);
		case T_RelabelType:
			return lower_relabel(program, (RelabelType *) expr);
		case T_BoolExpr:
			return lower_boolean(program, (BoolExpr *) expr);
		case T_NullTest:
			return lower_null_test(program, (NullTest *) expr);
		case T_BooleanTest:
			return lower_boolean_test(program, (BooleanTest *) expr);
		case T_CaseExpr:
			return gpuq6_lower_case(program, (CaseExpr *) expr);
		case T_CoalesceExpr:
			return gpuq6_lower_coalesce(program, (CoalesceExpr *) expr);
		case T_MinMaxExpr:
			return gpuq6_lower_min_max(program, (MinMaxExpr *) expr);
		case T_NullIfExpr:
			return gpuq6_lower_null_if(program, (NullIfExpr *) expr);
		case T_DistinctExpr:
			return truth_value(gpuq6_lower_distinct(program, (DistinctExpr *) expr));
		case T_ScalarArrayOpExpr:
			return truth_value(
				gpuq6_lower_in_list(program, (ScalarArrayOpExpr *) expr));
		default:
			break;
	}
	return gpuq6_refuse_construct(program, construct_name(expr));
}

static bool
is_coded_operand(Node *node, void *context)
{
	return node != NULL && !IsA(node, Param) && !IsA(node, CaseWhen) &&
		   (IsA(node, List) ? expression_tree_walker(node, is_coded_operand, context)
							: gpuq6_type_info(exprType(node))->class == CLASS_CODED);
}

/* A small table is quicker than reading each row's string. */
static const Node *
column_of_few_values(const Program *program, Expr *expr)
{
	const Node *column = NULL;
	double		count;

	if (gpuq6_is_known_node((Node *) expr) && !IsA(expr, RelabelType) &&
		!IsA(expr, NullTest) &&
		expression_tree_walker((Node *) expr, is_coded_operand, NULL))
		column = gpuq6_lookup_column(program, expr);
	if (column == NULL || !IsA(column, Var))
		return NULL;
	count = gpuq6_var_distinct_values(program, (const Var *) column);
	return count >= 0 && count <= FEW_VALUES ? column : NULL;
}

Value
gpuq6_lower_expr(Program *program, Expr *expr)
{
	IrCounts	before = program->plan.counts;
	const Node *column;
	const char *reason;
	Value		value;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (program->refusal != NULL)
		return truth_value(0);
	if (gpuq6_is_derived(program, (Node *) expr))
		return gpuq6_lower_derived(program, (Node *) expr);

	column = column_of_few_values(program, expr);
	if (column != NULL)
	{
		value = gpuq6_lower_lookup(program, expr, column, FEW_VALUES);
		if (program->refusal == NULL)
			return value;
		gpuq6_program_undo(program, &before);
	}

	value = lower_node(program, expr);
	reason = program->refusal;
	if (reason == NULL)
		return value;
	if (IsA(expr, Var) || (column = gpuq6_lookup_column(program, expr)) == NULL)
		return truth_value(0);

	gpuq6_program_undo(program, &before);
	value = gpuq6_lower_lookup(program, expr, column, MAX_VALUES);
	if (program->refusal == NULL)
		return value;
	program->refusal = strstr(reason, program->refusal) != NULL
						   ? reason
						   : psprintf("%s, and %s", reason, program->refusal);
	return truth_value(0);
}

IrRef
gpuq6_lower_condition(Program *program, Expr *expr)
{
	Value value = gpuq6_lower_expr(program, expr);

	return gpuq6_ref(program, &value);
}
