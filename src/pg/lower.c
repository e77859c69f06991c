/*
 * lower.c
 *	  From PostgreSQL's expression trees to the IR.
 *
 * One pass both checks and translates.  The planner runs it without the values
 * of the arguments, to learn whether the query is supported.  Each execution runs
 * it again with them, since their scales decide how numerics are aligned.
 *
 * The trees have been through gpuq6_extract_arguments(), so every Param is an
 * argument, and every other node depends on a column.  A built-in operator over
 * the supported types means what its name says.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"

#include "pg/compare.h"
#include "pg/lower.h"
#include "pg/operators.h"

typedef struct BinaryOperator
{
	const char *name;
	Comparison	comparison; /* or zero, for arithmetic */
	IrOp		arithmetic;
} BinaryOperator;

static const BinaryOperator binary_operators[] = {
	{"<", CMP_LT}, {"<=", CMP_LE},	 {"=", CMP_EQ},	   {"<>", CMP_NE},	 {">=", CMP_GE},
	{">", CMP_GT}, {"+", 0, IR_ADD}, {"-", 0, IR_SUB}, {"*", 0, IR_MUL},
};

static Value
truth_value(IrRef ref)
{
	return gpuq6_value(gpuq6_type_info(BOOLOID), ref);
}

static Value
refuse_construct(Program *program, const char *construct)
{
	return gpuq6_refuse_value(program, psprintf("%s is not supported", construct));
}

static Value
lower_comparison(Program *program, Comparison comparison, Expr *left, Expr *right)
{
	Value a;
	Value b;

	if (IsA(left, Param))
		return lower_comparison(program, gpuq6_commute(comparison), right, left);
	a = gpuq6_lower_expr(program, left);
	b = gpuq6_lower_expr(program, right);
	if (program->refusal != NULL)
		return truth_value(0);
	if (b.argument != NULL)
		return truth_value(gpuq6_compare_with_argument(program, comparison, &a, &b));

	/* A NULL argument can stand for any type of its class, at any scale. */
	if (IsA(right, Param))
	{
		b.type = a.type;
		b.scale = a.scale;
	}
	return truth_value(gpuq6_compare_values(program, comparison, a, b));
}

static bool
is_builtin_over_known_types(OpExpr *expr)
{
	ListCell *cell;

	foreach(cell, expr->args)
	{
		if (gpuq6_type_info(exprType(lfirst(cell)))->class == CLASS_OTHER)
			return false;
	}
	return expr->opno < FirstGenbkiObjectId &&
		   gpuq6_type_info(expr->opresulttype)->class != CLASS_OTHER;
}

static Value
lower_binary(Program *program, const BinaryOperator *binary, OpExpr *expr)
{
	Value left;
	Value right;

	if (binary->comparison != 0)
		return lower_comparison(program, binary->comparison, linitial(expr->args),
								lsecond(expr->args));
	left = gpuq6_lower_expr(program, linitial(expr->args));
	right = gpuq6_lower_expr(program, lsecond(expr->args));
	return gpuq6_lower_arithmetic(program, binary->arithmetic, &left, &right,
								  gpuq6_type_info(expr->opresulttype));
}

static Value
lower_operator(Program *program, OpExpr *expr)
{
	const char *name = is_builtin_over_known_types(expr) ? get_opname(expr->opno) : "";
	bool		unary = list_length(expr->args) == 1;

	if (unary && (strcmp(name, "-") == 0 || strcmp(name, "+") == 0))
	{
		Value operand = gpuq6_lower_expr(program, linitial(expr->args));

		return name[0] == '-' ? gpuq6_lower_negation(program, &operand) : operand;
	}
	for (size_t i = 0; !unary && i < lengthof(binary_operators); i++)
	{
		if (strcmp(name, binary_operators[i].name) == 0)
			return lower_binary(program, &binary_operators[i], expr);
	}
	return refuse_construct(program,
							psprintf("operator %s", format_operator(expr->opno)));
}

static Value
lower_function(Program *program, FuncExpr *expr)
{
	bool is_cast = expr->funcformat == COERCE_EXPLICIT_CAST ||
				   expr->funcformat == COERCE_IMPLICIT_CAST;

	if (!is_cast)
		return refuse_construct(
			program, psprintf("function %s", format_procedure(expr->funcid)));

	if (list_length(expr->args) > 1)
		return refuse_construct(program,
								psprintf("a cast to %s with a length or precision",
										 format_type_be(expr->funcresulttype)));

	if (expr->funcid < FirstGenbkiObjectId)
	{
		Value value = gpuq6_lower_expr(program, linitial(expr->args));

		if (gpuq6_lower_cast(program, &value, gpuq6_type_info(expr->funcresulttype)))
			return value;
	}
	return refuse_construct(program,
							psprintf("a cast from %s to %s",
									 format_type_be(exprType(linitial(expr->args))),
									 format_type_be(expr->funcresulttype)));
}

/* Only between a domain and its base type does a value keep its meaning. */
static Value
lower_relabel(Program *program, RelabelType *expr)
{
	Value value = gpuq6_lower_expr(program, expr->arg);

	if (value.type != gpuq6_type_info(expr->resulttype))
		return refuse_construct(
			program, psprintf("a cast to %s", format_type_be(expr->resulttype)));
	return value;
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
		return refuse_construct(program, "IS NULL of a row");
	ref = gpuq6_ir_unary(program, IR_IS_NULL, gpuq6_lower_expr(program, test->arg).ref);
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
		case T_Var:
			return "a system column or whole-row reference";
		case T_CaseExpr:
			return "CASE";
		case T_CoalesceExpr:
			return "COALESCE";
		case T_NullIfExpr:
			return "NULLIF";
		case T_MinMaxExpr:
			return "GREATEST or LEAST";
		case T_DistinctExpr:
			return "IS DISTINCT FROM";
		case T_ScalarArrayOpExpr:
			return "IN, ANY or ALL";
		case T_CoerceViaIO:
		case T_CoerceToDomain:
			return psprintf("a cast to %s", format_type_be(exprType((Node *) expr)));
		default:
			return psprintf("this kind of %s expression",
							format_type_be(exprType((Node *) expr)));
	}
}

Value
gpuq6_lower_expr(Program *program, Expr *expr)
{
	check_stack_depth();
	if (program->refusal != NULL)
		return truth_value(0);

	switch (nodeTag(expr))
	{
		case T_Var:
			if (((Var *) expr)->varattno <= 0)
				break;
			return gpuq6_column_value(program, ((Var *) expr)->varattno);
		case T_Param:
			return gpuq6_argument_value(program,
										gpuq6_type_info(((Param *) expr)->paramtype),
										((Param *) expr)->paramid);
		case T_OpExpr:
			return lower_operator(program, (OpExpr *) expr);
		case T_FuncExpr:
			return lower_function(program, (FuncExpr *) expr);
		case T_RelabelType:
			return lower_relabel(program, (RelabelType *) expr);
		case T_BoolExpr:
			return lower_boolean(program, (BoolExpr *) expr);
		case T_NullTest:
			return lower_null_test(program, (NullTest *) expr);
		case T_BooleanTest:
			return lower_boolean_test(program, (BooleanTest *) expr);
		default:
			break;
	}
	return refuse_construct(program, construct_name(expr));
}

IrRef
gpuq6_lower_condition(Program *program, Expr *expr)
{
	Value value = gpuq6_lower_expr(program, expr);

	return gpuq6_ref(program, &value);
}

static IrRef
conjunction(Program *program, IrRef so_far, IrRef qual)
{
	return so_far == IR_NONE ? qual : gpuq6_ir(program, IR_AND, so_far, qual);
}

/*
 * Sets the pipeline's filters.  Unlike AND, a list of quals stops at the first that
 * is NULL.  Skipped segments show in EXPLAIN, so under row security only the quals
 * that an index scan could use skip any; "promotable" has a flag for each.
 */
void
gpuq6_lower_quals(Program *program, List *quals, List *promotable)
{
	IrRef	  filter = IR_NONE;
	IrRef	  skip_filter = IR_NONE;
	ListCell *cell;

	foreach(cell, quals)
	{
		IrRef qual = gpuq6_ir_unary(program, IR_IS_TRUE,
									gpuq6_lower_condition(program, lfirst(cell)));

		filter = conjunction(program, filter, qual);
		if (list_nth_int(promotable, foreach_current_index(cell)))
			skip_filter = conjunction(program, skip_filter, qual);
	}
	program->pipeline.filter =
		filter != IR_NONE ? filter : gpuq6_ir_const(program, true);
	program->pipeline.skip_filter =
		skip_filter != IR_NONE ? skip_filter : gpuq6_ir_const(program, true);
}
