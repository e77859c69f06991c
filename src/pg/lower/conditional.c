/*
 * conditional.c
 *	  The expressions that choose among values.
 *
 * All choices are computed, but only the one taken passes on its faults.  Where SQL
 * evaluates every input, the condition is strict in them all, so that it has theirs.
 */
#include "postgres.h"

#include "utils/regproc.h"

#include "pg/lower/codebook.h"
#include "pg/lower/conditional.h"
#include "pg/lower/expr.h"
#include "pg/lower/functions.h"

static Value
choose_coded(Program *program, IrRef condition, Value yes, Value no)
{
	yes = gpuq6_computed(program, &yes);
	no = gpuq6_computed(program, &no);
	if (yes.codebook->column == NULL || yes.codebook->column != no.codebook->column)
	{
		Codebook *pool = gpuq6_pool(program, yes.type);

		yes = gpuq6_in_pool(program, &yes, pool);
		no = gpuq6_in_pool(program, &no, pool);
	}
	yes.ref = gpuq6_ir3(program, IR_CHOOSE, yes.ref, no.ref, condition);
	return yes;
}

/* The two are of one type. */
static Value
choose(Program *program, IrRef condition, const Value *yes, const Value *no)
{
	Value result = gpuq6_value(yes->type, 0);
	IrRef ref;

	if (program->refusal != NULL)
		return result;
	if (yes->type->class == CLASS_OTHER)
		return gpuq6_refuse_construct(program,
									  "choosing among values of a pseudo-type");
	if (yes->is_null || no->is_null)
	{
		result = gpuq6_computed(program, no->is_null ? yes : no);
		if (!no->is_null)
			condition = gpuq6_ir_unary(program, IR_NOT,
									   gpuq6_ir_unary(program, IR_IS_TRUE, condition));
		result.ref = gpuq6_ir_when(program, result.ref, condition);
		result.stored_key = IR_NONE;
		result.is_null = false;
		return result;
	}
	if (yes->type->class == CLASS_CODED)
		return choose_coded(program, condition, *yes, *no);

	result.scale = Max(yes->scale, no->scale);
	ref = gpuq6_ref_at_scale(program, yes, result.scale);
	result.ref = gpuq6_ir3(program, IR_CHOOSE, ref,
						   gpuq6_ref_at_scale(program, no, result.scale), condition);
	if (yes->scale != no->scale || yes->display_scale != IR_NONE ||
		no->display_scale != IR_NONE)
	{
		ref = gpuq6_display_scale_ref(program, yes);
		result.display_scale = gpuq6_ir3(
			program, IR_CHOOSE, ref, gpuq6_display_scale_ref(program, no), condition);
	}
	return result;
}

Value
gpuq6_lower_case(Program *program, CaseExpr *expr)
{
	Value result;

	if (expr->arg != NULL)
		return gpuq6_refuse_construct(program, "this form of CASE");
	result = gpuq6_lower_expr(program, expr->defresult);
	for (int i = list_length(expr->args) - 1; i >= 0; i--)
	{
		const CaseWhen *when = list_nth_node(CaseWhen, expr->args, i);
		IrRef			condition = gpuq6_lower_condition(program, when->expr);
		Value			then = gpuq6_lower_expr(program, when->result);

		result = choose(program, condition, &then, &result);
	}
	return result;
}

static IrRef
is_null(Program *program, const Value *value)
{
	if (value->argument != NULL)
		return gpuq6_ir_const(program, false);
	return gpuq6_ir_unary(program, IR_IS_NULL, value->ref);
}

Value
gpuq6_lower_coalesce(Program *program, CoalesceExpr *expr)
{
	Value result = gpuq6_lower_expr(program, llast(expr->args));

	for (int i = list_length(expr->args) - 2; i >= 0; i--)
	{
		Value earlier = gpuq6_lower_expr(program, list_nth(expr->args, i));

		result = choose(program, is_null(program, &earlier), &result, &earlier);
	}
	return result;
}

/* NULLs are passed over, and of equal values the first stays. */
Value
gpuq6_lower_min_max(Program *program, MinMaxExpr *expr)
{
	Value	  result = gpuq6_lower_expr(program, linitial(expr->args));
	ListCell *cell;

	for_each_from(cell, expr->args, 1)
	{
		Value next = gpuq6_lower_expr(program, lfirst(cell));
		IrRef beats = gpuq6_compare(program, expr->op == IS_GREATEST ? CMP_GT : CMP_LT,
									&next, &result, expr->inputcollid);

		beats = gpuq6_ir_unary(program, IR_IS_TRUE, beats);
		result =
			choose(program, gpuq6_ir(program, IR_ADD, beats, is_null(program, &result)),
				   &next, &result);
	}
	return result;
}

static IrRef
lower_equality(Program *program, OpExpr *expr, Value *left, Value *right)
{
	*left = gpuq6_lower_expr(program, linitial(expr->args));
	*right = gpuq6_lower_expr(program, lsecond(expr->args));
	if (gpuq6_comparison_of(expr->opno) != CMP_EQ)
		return gpuq6_refuse_construct(
				   program, psprintf("operator %s", format_operator(expr->opno)))
			.ref;
	return gpuq6_compare(program, CMP_EQ, left, right, expr->inputcollid);
}

Value
gpuq6_lower_null_if(Program *program, NullIfExpr *expr)
{
	Value left;
	Value right;
	IrRef equal = lower_equality(program, expr, &left, &right);

	right = gpuq6_null_value(program, left.type);
	return choose(program, equal, &right, &left);
}

IrRef
gpuq6_lower_distinct(Program *program, DistinctExpr *expr)
{
	Value left;
	Value right;
	IrRef differ =
		gpuq6_ir_unary(program, IR_NOT, lower_equality(program, expr, &left, &right));
	IrRef nnulls = is_null(program, &left);

	nnulls = gpuq6_ir(program, IR_ADD, nnulls, is_null(program, &right));
	return gpuq6_ir3(program, IR_CHOOSE, gpuq6_ir_by(program, IR_EQ, nnulls, 1), differ,
					 nnulls);
}
