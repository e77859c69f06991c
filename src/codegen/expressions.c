/*
 * expressions.c
 *	  The source text of the IR's expressions.
 *
 * Expression N is three variables: its value vN, whether it is NULL nN, and its
 * faults fN.  The last two are often constants, which the compiler folds away.
 */
#include "codegen/expressions.h"

#include <inttypes.h>

const char *
value_type(const Generator *cx, IrRef ref)
{
	int bits = cx->facts[ref].bits;

	switch (cx->plan->exprs[ref].type)
	{
		case IR_TYPE_INT:
			if (bits == 1)
				return "bool";
			return bits == 32 ? "int32_t" : bits == 64 ? "int64_t" : "int128_t";
		case IR_TYPE_FLOAT:
			return "double";
		case IR_TYPE_STRING:
			return "String";
		default:
			return "KernelArray";
	}
}

/* The width of the codes in a column, a field or an array. */
static int
code_bits(const Generator *cx, const IrExpr *expr)
{
	if (expr->op == IR_COLUMN)
		return 8 * cx->inputs->columns[expr->operand[0]].width;
	if (expr->op == IR_FIELD)
		return 8 * cx->inputs->fields[expr->operand[0]].width;
	return 8 * cx->inputs->arrays[cx->plan->exprs[expr->operand[0]].operand[0]].width;
}

static void
emit_operands(Generator *cx, const IrExpr *expr, char variable, const char *separator)
{
	for (int i = 0; i < ir_ops[expr->op].arity; i++)
		emit(cx, "%s%c%d", i > 0 ? separator : "", variable, expr->operand[i]);
}

/* Strings can be long, so one whose value does not matter is taken to be empty. */
static void
emit_string(Generator *cx, IrRef ref)
{
	const IrRef *operand = cx->plan->exprs[ref].operand;
	IrRef		 guard = cx->guards != NULL ? cx->guards[ref] : IR_NONE;

	emit(cx, "op_string(String, v%d, n%d", operand[0], operand[1]);
	if (guard < ref)
		emit(cx, " | (!n%d & (v%d == 0))", guard, guard);
	emit(cx, " ? ~0u : (uint32_t) v%d)", operand[1]);
}

static void
emit_value(Generator *cx, IrRef ref)
{
	const IrExpr *expr = &cx->plan->exprs[ref];
	const char	 *type = value_type(cx, ref);
	int			  a = expr->operand[0];
	int			  b = expr->operand[1];

	switch (expr->op)
	{
		case IR_COLUMN:
			emit(cx, "op_add(%s, wide_value(columns[%d].base), c%d)", type, a, ref);
			break;
		case IR_FIELD:
			emit(cx, "op_add(%s, wide_value(args->keys[NKEYS + %d].base), c%d)", type,
				 a, ref);
			break;
		case IR_MATCH:
			emit(cx, "(int32_t) row->matches[%d] - 1", a);
			break;
		case IR_LOOKUP:
			emit(cx, "op_add(%s, wide_value(v%d.base), c%d)", type, a, ref);
			break;
		case IR_CODES:
		case IR_BOUNDS:
		case IR_STRINGS:
			emit(cx, "args->arrays[%d]", a);
			break;
		case IR_ARG:
			emit(cx, "(%s) wide_value(args->of[%d])", type, a);
			break;
		case IR_CONST:
			emit(cx, "(%s) ((uint128_t) %" PRIu64 "ULL << 64 | %" PRIu64 "ULL)", type,
				 cx->plan->consts[a].high, cx->plan->consts[a].low);
			break;
		case IR_UNKNOWN:
			emit(cx, "0");
			break;
		case IR_AND:
			emit(cx, "(n%d | (v%d != 0)) & (n%d | (v%d != 0))", a, a, b, b);
			break;
		case IR_OR:
			emit(cx, "(!n%d & (v%d != 0)) | (!n%d & (v%d != 0))", a, a, b, b);
			break;
		case IR_IS_TRUE:
			emit(cx, "!n%d & (v%d != 0)", a, a);
			break;
		case IR_IS_NULL:
			emit(cx, "n%d", a);
			break;
		case IR_STRING:
			emit_string(cx, ref);
			break;
		case IR_CHOOSE:
			emit(cx, "c%d ? (%s) v%d : (%s) v%d", ref, type, a, type, b);
			break;
		default:
			emit(cx, "op_%s(%s, ", ir_ops[expr->op].helper, type);
			emit_operands(cx, expr, 'v', ", ");
			emit(cx, ")");
	}
}

static void
emit_null(Generator *cx, IrRef ref)
{
	const IrExpr *expr = &cx->plan->exprs[ref];
	int			  a = expr->operand[0];
	int			  b = expr->operand[1];

	switch (expr->op)
	{
		case IR_COLUMN:
			emit(cx, "c%d == CODE_NULL(uint%d_t)", ref, code_bits(cx, expr));
			break;
		case IR_FIELD:
			emit(cx,
				 "(row->matches[%d] == NO_MATCH) | (args->keys[NKEYS + %d].nullable & "
				 "(c%d == 0))",
				 cx->plan->fields[a].side, a, ref);
			break;
		case IR_MATCH:
			emit(cx, "row->matches[%d] == NO_MATCH", a);
			break;
		case IR_LOOKUP:
			emit(cx, "n%d | (c%d == CODE_NULL(uint%d_t))", b, ref, code_bits(cx, expr));
			break;
		case IR_UNKNOWN:
			emit(cx, "true");
			break;
		case IR_AND:
			emit(cx, "v%d & (n%d | n%d)", ref, a, b);
			break;
		case IR_OR:
			emit(cx, "!v%d & (n%d | n%d)", ref, a, b);
			break;
		case IR_CHOOSE:
			emit(cx, "c%d ? n%d : n%d", ref, a, b);
			break;
		default:
			emit_operands(cx, expr, 'n', " | ");
	}
}

/* An operand that SQL would not have evaluated passes on no fault. */
static void
emit_faults(Generator *cx, IrRef ref)
{
	const IrExpr   *expr = &cx->plan->exprs[ref];
	const IrOpInfo *info = &ir_ops[expr->op];
	int				a = expr->operand[0];
	int				b = expr->operand[1];

	switch (expr->op)
	{
		case IR_COLUMN:
			emit(cx, "c%d == CODE_UNFIT(uint%d_t) ? FAULT_UNFIT : 0", ref,
				 code_bits(cx, expr));
			break;
		case IR_LOOKUP:
			emit(cx, "f%d | (!n%d & (c%d == CODE_UNFIT(uint%d_t)) ? FAULT_LOOKUP : 0)",
				 b, b, ref, code_bits(cx, expr));
			break;
		case IR_AND:
			emit(cx, "f%d | (n%d | (v%d != 0) ? f%d : 0)", a, a, a, b);
			break;
		case IR_OR:
			emit(cx, "f%d | (n%d | (v%d == 0) ? f%d : 0)", a, a, a, b);
			break;
		case IR_CHOOSE:
			emit(cx, "f%d | (c%d ? f%d : f%d)", expr->operand[2], ref, a, b);
			break;
		default:
			emit_operands(cx, expr, 'f', " | ");
			if (!cx->facts[ref].raises)
				break;
			emit(cx, " | (!n%d & op_%s_faults(", ref, info->helper);
			emit_operands(cx, expr, 'v', ", ");
			emit(cx, ") ? %uu : 0)", info->fault);
	}
}

/* The variable cN of those that have one: the code, or the condition. */
static void
emit_code(Generator *cx, IrRef ref)
{
	const IrExpr *expr = &cx->plan->exprs[ref];
	const IrRef	 *operand = expr->operand;

	if (expr->op == IR_COLUMN)
		emit(cx, "\tconst uint%d_t c%d = row->code%d;\n", code_bits(cx, expr), ref,
			 operand[0]);
	else if (expr->op == IR_FIELD)
		emit(cx,
			 "\tconst uint%d_t c%d = FIELD_CODE_%d(args->sides[%d], row->matches[%d], "
			 "args->keys[NKEYS + %d]);\n",
			 code_bits(cx, expr), ref, code_bits(cx, expr),
			 cx->plan->fields[operand[0]].side, cx->plan->fields[operand[0]].side,
			 operand[0]);
	else if (expr->op == IR_LOOKUP)
		emit(cx, "\tconst uint%d_t c%d = ARRAY_CODE(uint%d_t, v%d, v%d);\n",
			 code_bits(cx, expr), ref, code_bits(cx, expr), operand[0], operand[1]);
	else if (expr->op == IR_CHOOSE)
		emit(cx, "\tconst bool c%d = !n%d & (v%d != 0);\n", ref, operand[2],
			 operand[2]);
}

/*
 * An expression's GUARD, if it has one, is a condition that makes it irrelevant to "root"
 * by being false: every way from it to the root leads through an AND with that.
 */
void
find_guards(const IrPlan *plan, IrRef root, IrRef *guards)
{
	bool is_reached[IR_MAX_EXPRS] = {false};

	is_reached[root] = true;
	guards[root] = IR_NONE;
	for (int ref = root; ref >= 0; ref--)
	{
		const IrExpr *expr = &plan->exprs[ref];

		for (int i = 0; is_reached[ref] && i < ir_ops[expr->op].arity; i++)
		{
			IrRef operand = expr->operand[i];
			IrRef guard = expr->op == IR_AND && i == 1 ? expr->operand[0] : guards[ref];

			guards[operand] =
				!is_reached[operand] || guards[operand] == guard ? guard : IR_NONE;
			is_reached[operand] = true;
		}
	}
}

/* Declares the variables of each expression that is needed. */
void
emit_exprs(Generator *cx, const bool *needed)
{
	for (IrRef ref = 0; ref < cx->plan->counts.nexprs; ref++)
	{
		if (!needed[ref])
			continue;
		emit_code(cx, ref);
		emit(cx, "\tconst %s v%d = ", value_type(cx, ref), ref);
		emit_value(cx, ref);

		emit(cx, ";\n\tconst bool n%d = ", ref);
		if (cx->facts[ref].nullable)
			emit_null(cx, ref);
		else
			emit(cx, "false");

		emit(cx, ";\n\tconst uint32_t f%d = ", ref);
		if (cx->facts[ref].may_fault)
			emit_faults(cx, ref);
		else
			emit(cx, "0");
		emit(cx, ";\n");
	}
}
