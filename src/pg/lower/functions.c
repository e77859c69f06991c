/*
 * functions.c
 *	  The built-in functions and operators that the device computes itself.
 *
 * They are found by name.  Each row of the table then checks the types, since a
 * name such as "round" or "+" is also that of functions which mean something else.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"

#include "pg/decimal.h"
#include "pg/lower/datetime.h"
#include "pg/lower/expr.h"
#include "pg/lower/functions.h"
#include "pg/lower/numerics.h"
#include "pg/lower/operators.h"
#include "pg/lower/spans.h"
#include "pg/lower/text.h"
#include "pg/lower/width_bucket.h"

#define MAX_CALL_ARGS 4

typedef struct Call
{
	Program		   *program;
	List		   *args;
	int				nargs;
	const TypeInfo *type; /* of the result */
	Oid				collation;
	int				variety; /* from the table */
	Value			result;
} Call;

typedef struct Function
{
	const char *name;
	bool (*lower)(Call *call); /* false if these types are not supported */
	int variety;
} Function;

static Value
lower_arg(const Call *call, int number)
{
	return gpuq6_lower_expr(call->program, list_nth(call->args, number));
}

static const TypeInfo *
arg_type(const Call *call, int number)
{
	return gpuq6_type_info(exprType(list_nth(call->args, number)));
}

static bool
is_argument(const Call *call, int number)
{
	return IsA(list_nth(call->args, number), Param);
}

static bool
is_number(const TypeInfo *type)
{
	return type->class == CLASS_INTEGER || type->class == CLASS_NUMERIC ||
		   type->class == CLASS_FLOAT;
}

static bool
yield(Call *call, Value result)
{
	call->result = result;
	return true;
}

/* The operands of an operator that is this function, or NIL. */
static List *
operands_of(Expr *expr, Oid function)
{
	return IsA(expr, OpExpr) && get_opcode(((OpExpr *) expr)->opno) == function
			   ? ((OpExpr *) expr)->args
			   : NIL;
}

/* For a comparison or LIKE, which can themselves drop the padding of char(n). */
Value
gpuq6_lower_operand(Program *program, Expr *expr)
{
	bool  trims = IsA(expr, FuncExpr) && ((FuncExpr *) expr)->funcid == F_TEXT_BPCHAR;
	Value value =
		gpuq6_lower_expr(program, trims ? linitial(((FuncExpr *) expr)->args) : expr);

	if (trims && program->refusal == NULL)
		value.type = gpuq6_type_info(TEXTOID);
	value.is_trimmed = trims;
	return value;
}

static bool
lower_span_comparison(Call *call)
{
	Value limit = lower_arg(call, 1);

	return yield(call, gpuq6_value(call->type,
								   gpuq6_compare_span(call->program, call->variety,
													  linitial(call->args), &limit)));
}

static bool
lower_comparison(Call *call)
{
	Value left;
	Value right;

	if (call->nargs != 2 || arg_type(call, 0)->class != arg_type(call, 1)->class)
		return false;
	if (gpuq6_is_span(linitial(call->args)) && is_argument(call, 1))
		return lower_span_comparison(call);
	left = gpuq6_lower_operand(call->program, linitial(call->args));
	right = gpuq6_lower_operand(call->program, lsecond(call->args));
	return yield(
		call, gpuq6_value(call->type, gpuq6_compare(call->program, call->variety, &left,
													&right, call->collation)));
}

static bool
lower_like(Call *call)
{
	Value text = gpuq6_lower_operand(call->program, linitial(call->args));
	Value pattern = lower_arg(call, 1);
	IrRef ref = gpuq6_lower_like(call->program, &text, &pattern, call->collation);

	return yield(
		call,
		gpuq6_value(call->type,
					call->variety ? ref : gpuq6_ir_unary(call->program, IR_NOT, ref)));
}

static bool
lower_length(Call *call)
{
	Value text;

	if (call->nargs != 1)
		return false;
	text = gpuq6_lower_operand(call->program, linitial(call->args));
	return yield(call, gpuq6_value(call->type, gpuq6_lower_length(call->program, &text,
																  call->variety)));
}

static bool
lower_arithmetic(Call *call)
{
	Value left;
	Value right;

	if (call->type->class == CLASS_CODED ||
		(call->nargs == 1 && !is_number(call->type)))
		return false;
	left = lower_arg(call, 0);
	if (call->nargs == 1)
		return yield(call, call->variety == IR_SUB
							   ? gpuq6_lower_negation(call->program, &left)
							   : left);
	right = lower_arg(call, 1);
	return gpuq6_lower_arithmetic(call->program, call->variety, &left, &right,
								  call->type, &call->result);
}

static bool
lower_abs(Call *call)
{
	Value value;

	if (call->nargs != 1 || !is_number(arg_type(call, 0)))
		return false;
	value = lower_arg(call, 0);
	return yield(call, gpuq6_lower_abs(call->program, &value));
}

static bool
lower_sign(Call *call)
{
	IrRef ref;

	if (call->type->class != CLASS_NUMERIC)
		return false;
	ref = gpuq6_ir_by(call->program, IR_GREATER, lower_arg(call, 0).ref, -1);
	return yield(
		call, gpuq6_value(call->type, gpuq6_ir_by(call->program, IR_LESSER, ref, 1)));
}

/* Of the first argument, which is a numeric, and often a quotient. */
static Value
round_numeric(const Call *call, Rounding rounding, int digits)
{
	List *operands = operands_of(linitial(call->args), F_NUMERIC_DIV);
	Value left = gpuq6_lower_expr(call->program,
								  linitial(operands != NIL ? operands : call->args));
	Value right;

	if (operands == NIL)
		return gpuq6_round_numeric(call->program, &left, rounding, digits);
	right = gpuq6_lower_expr(call->program, lsecond(operands));
	return gpuq6_round_quotient(call->program, &left, &right, rounding, digits);
}

static IrRef
round_float(Program *program, IrRef ref, Rounding rounding)
{
	if (rounding == ROUND_UP)
		return gpuq6_ir_unary(program, IR_FLOAT_NEG,
							  round_float(program,
										  gpuq6_ir_unary(program, IR_FLOAT_NEG, ref),
										  ROUND_DOWN));
	return gpuq6_ir_unary(program,
						  rounding == ROUND_DOWN	  ? IR_FLOAT_FLOOR
						  : rounding == ROUND_NEAREST ? IR_FLOAT_ROUND
													  : IR_FLOAT_TRUNC,
						  ref);
}

static bool
lower_rounding(Call *call)
{
	Value digits;

	if (call->type->class == CLASS_FLOAT)
		return yield(call, gpuq6_value(call->type, round_float(call->program,
															   lower_arg(call, 0).ref,
															   call->variety)));
	if (call->type->class != CLASS_NUMERIC ||
		(call->nargs == 2 && !is_argument(call, 1)))
		return false;
	if (call->nargs == 1)
		return yield(call, round_numeric(call, call->variety, 0));

	digits = lower_arg(call, 1);
	call->result = round_numeric(
		call, call->variety,
		digits.argument != NULL ? (int) gpuq6_argument_integer(&digits) : 0);
	return digits.argument != NULL ||
		   yield(call, gpuq6_null_after(call->program, call->type, &call->result));
}

static bool
lower_numeric_typmod(Call *call)
{
	Value typmod = lower_arg(call, 1);
	int32 modifier =
		typmod.argument != NULL ? (int32) gpuq6_argument_integer(&typmod) : -1;
	int		 scale = gpuq6_typmod_scale(modifier);
	int		 ndigits = gpuq6_typmod_precision(modifier) - Min(scale, 0);
	int128_t limit;

	if (modifier < (int32) VARHDRSZ)
		return false;
	limit = gpuq6_power_of_ten(Min(ndigits, DECIMAL_MAX_DIGITS)) - 1;
	call->result = round_numeric(call, ROUND_NEAREST, scale);
	call->result.ref = gpuq6_ir_check(call->program, call->result.ref, -limit, limit);
	return true;
}

/* A function that is named after its result's type. */
static bool
lower_cast(Call *call)
{
	if (call->nargs == 2 && call->type->class == CLASS_NUMERIC)
		return lower_numeric_typmod(call);
	if (call->nargs != 1 || arg_type(call, 0)->class == CLASS_CODED)
		return false;
	if (arg_type(call, 0)->class == CLASS_NUMERIC && call->type->class == CLASS_INTEGER)
		return yield(call,
					 gpuq6_checked_value(call->program, call->type,
										 round_numeric(call, ROUND_NEAREST, 0).ref));
	call->result = lower_arg(call, 0);
	return gpuq6_lower_cast(call->program, &call->result, call->type);
}

/*
 * For a function of a time in second place, whose other inputs must be arguments. False
 * if there is nothing to compute, and then the result is NULL unless it was refused.
 */
static bool
lower_time_args(Call *call, Value *values)
{
	bool any_is_null = false;

	for (int i = 0; i < call->nargs; i++)
	{
		values[i] = lower_arg(call, i);
		any_is_null |= values[i].is_null;
	}
	if (any_is_null || call->program->refusal != NULL)
		call->result = gpuq6_null_after(call->program, call->type, &values[1]);
	return !any_is_null && call->program->refusal == NULL;
}

static bool
takes_time(const Call *call, Oid first_type)
{
	return call->nargs >= 2 && is_argument(call, 0) &&
		   arg_type(call, 0)->oid == first_type &&
		   (arg_type(call, 1)->class == CLASS_TIME ||
			arg_type(call, 1)->oid == TIMEOID) &&
		   (call->nargs == 2 || is_argument(call, 2));
}

static bool
lower_date_trunc(Call *call)
{
	Value values[MAX_CALL_ARGS];

	if (!takes_time(call, TEXTOID))
		return false;
	if (lower_time_args(call, values))
		call->result = gpuq6_date_trunc(
			call->program, &values[0], &values[1],
			call->nargs == 3 ? gpuq6_named_zone(call->program, &values[2])
							 : SESSION_ZONE);
	return true;
}

static bool
lower_date_bin(Call *call)
{
	Value values[MAX_CALL_ARGS];

	if (!takes_time(call, INTERVALOID))
		return false;
	if (lower_time_args(call, values))
		call->result =
			gpuq6_date_bin(call->program, &values[0], &values[1], &values[2]);
	return true;
}

static bool
lower_at_time_zone(Call *call)
{
	Value values[MAX_CALL_ARGS];

	if (!takes_time(call, TEXTOID))
		return false;
	if (!lower_time_args(call, values))
		return true;
	call->result = values[1];
	return gpuq6_cast_time(call->program, &call->result, call->type,
						   gpuq6_named_zone(call->program, &values[0]));
}

static bool
lower_seconds_between(Call *call)
{
	Value unit = lower_arg(call, 0);

	if (!gpuq6_is_span(lsecond(call->args)) || !gpuq6_is_epoch(&unit))
		return false;
	return yield(call, gpuq6_span_seconds(
						   call->program,
						   gpuq6_lower_span(call->program, lsecond(call->args)).ref,
						   call->type));
}

static bool
lower_extract(Call *call)
{
	Value values[MAX_CALL_ARGS];

	if (!takes_time(call, TEXTOID))
		return is_argument(call, 0) && lower_seconds_between(call);
	if (lower_time_args(call, values))
		call->result = gpuq6_extract(call->program, &values[0], &values[1], call->type);
	return true;
}

static bool
lower_width_bucket(Call *call)
{
	Value values[MAX_CALL_ARGS];

	if (call->nargs != 4 || !is_argument(call, 1) || !is_argument(call, 2) ||
		!is_argument(call, 3))
		return false;
	for (int i = 0; i < call->nargs; i++)
		values[i] = lower_arg(call, i);
	return yield(call, gpuq6_width_bucket(call->program, values));
}

static bool
lower_to_timestamp(Call *call)
{
	Value seconds;

	if (call->nargs != 1)
		return false;
	seconds = lower_arg(call, 0);
	return yield(call, gpuq6_to_timestamp(call->program, &seconds));
}

/* clang-format off */
static const Function functions[] = {
	{"<", lower_comparison, CMP_LT}, {"<=", lower_comparison, CMP_LE},
	{"=", lower_comparison, CMP_EQ}, {"<>", lower_comparison, CMP_NE},
	{">=", lower_comparison, CMP_GE}, {">", lower_comparison, CMP_GT},
	{"+", lower_arithmetic, IR_ADD}, {"-", lower_arithmetic, IR_SUB},
	{"*", lower_arithmetic, IR_MUL}, {"/", lower_arithmetic, IR_DIV},
	{"%", lower_arithmetic, IR_MOD}, {"mod", lower_arithmetic, IR_MOD},
	{"@", lower_abs}, {"abs", lower_abs}, {"sign", lower_sign},
	{"round", lower_rounding, ROUND_NEAREST}, {"trunc", lower_rounding, ROUND_TO_ZERO},
	{"floor", lower_rounding, ROUND_DOWN},
	{"ceil", lower_rounding, ROUND_UP}, {"ceiling", lower_rounding, ROUND_UP},
	{"width_bucket", lower_width_bucket},

	{"bool", lower_cast}, {"int2", lower_cast}, {"int4", lower_cast}, {"int8", lower_cast},
	{"numeric", lower_cast}, {"float4", lower_cast}, {"float8", lower_cast},
	{"date", lower_cast}, {"time", lower_cast},
	{"timestamp", lower_cast}, {"timestamptz", lower_cast},

	{"date_trunc", lower_date_trunc}, {"date_bin", lower_date_bin},
	{"extract", lower_extract}, {"date_part", lower_extract},
	{"timezone", lower_at_time_zone}, {"to_timestamp", lower_to_timestamp},

	{"~~", lower_like, true}, {"!~~", lower_like, false},
	{"length", lower_length, false}, {"char_length", lower_length, false},
	{"character_length", lower_length, false}, {"octet_length", lower_length, true},
};
/* clang-format on */

static const Function *
find_function(Oid oid, const char *name)
{
	for (size_t i = 0; oid < FirstGenbkiObjectId && i < lengthof(functions); i++)
	{
		if (strcmp(name, functions[i].name) == 0)
			return &functions[i];
	}
	return NULL;
}

/* Zero for an operator that is no built-in comparison. */
Comparison
gpuq6_comparison_of(Oid opno)
{
	const Function *function = find_function(opno, get_opname(opno));

	return function != NULL && function->lower == lower_comparison ? function->variety
																   : 0;
}

static bool
lower_call(Call *call, const Function *function, List *args, Oid type)
{
	call->args = args;
	call->nargs = list_length(args);
	call->type = gpuq6_type_info(type);
	call->variety = function != NULL ? function->variety : 0;
	return function != NULL && call->nargs <= MAX_CALL_ARGS && function->lower(call);
}

Value
gpuq6_lower_operator(Program *program, OpExpr *expr)
{
	Call call = {.program = program, .collation = expr->inputcollid};

	if (lower_call(&call, find_function(expr->opno, get_opname(expr->opno)), expr->args,
				   expr->opresulttype))
		return call.result;
	return gpuq6_refuse_construct(program,
								  psprintf("operator %s", format_operator(expr->opno)));
}

Value
gpuq6_lower_function(Program *program, FuncExpr *expr)
{
	Call call = {.program = program, .collation = expr->inputcollid};

	if (lower_call(&call, find_function(expr->funcid, get_func_name(expr->funcid)),
				   expr->args, expr->funcresulttype))
		return call.result;
	if (expr->funcformat != COERCE_EXPLICIT_CAST &&
		expr->funcformat != COERCE_IMPLICIT_CAST)
		return gpuq6_refuse_construct(
			program, psprintf("function %s", format_procedure(expr->funcid)));
	return gpuq6_refuse_construct(
		program,
		psprintf(
			"a cast from %s to %s", format_type_be(exprType(linitial(expr->args))),
			format_type_with_typemod(expr->funcresulttype, exprTypmod((Node *) expr))));
}
