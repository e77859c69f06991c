/*
 * codegen.c
 *	  The source text of a pipeline's row logic.
 *
 * The text is straight-line code in the common subset of C and CUDA C++.  It is
 * built only from the strings in this file and from integers, so nothing that a
 * user wrote can enter it.  For the skeletons in cuda/ it defines:
 *
 *	NCOLUMNS, NCELLS, CELL_KINDS
 *	ROW_STEPS			a measure of the row logic's length
 *	FILTER_COLUMNS(X)	X(number, code type) for each column that the filter reads
 *	LATE_COLUMNS(X)		the same for the other columns that are read
 *	Args, Row, State	the arguments, one row's codes, one thread's accumulators
 *	state_empty(), row_filter(), row_accumulate(), state_export()
 *
 * Expression N is three variables: its value vN, whether it is NULL nN, and its
 * faults fN.  The last two are often constants, which the compiler folds away.
 */
#include "codegen/codegen.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define emit(cx, ...) fprintf((cx)->out, __VA_ARGS__)

typedef struct Generator
{
	FILE		  *out;
	const IrPlan  *plan;
	const uint8_t *widths;
	const Facts	  *facts;
	bool		   for_filter[IR_MAX_EXPRS]; /* which expressions each function needs */
	bool		   for_sink[IR_MAX_EXPRS];
} Generator;

static const char *
value_type(const Generator *cx, IrRef ref)
{
	int bits = cx->facts[ref].bits;

	if (cx->plan->exprs[ref].type == IR_TYPE_FLOAT)
		return "double";
	if (bits == 1)
		return "bool";
	return bits == 32 ? "int32_t" : bits == 64 ? "int64_t" : "int128_t";
}

/* Extends "needed" to the operands of its members, and returns their number. */
static int
mark_operands(const IrPlan *plan, bool *needed)
{
	int count = 0;

	for (int ref = plan->counts.nexprs - 1; ref >= 0; ref--)
	{
		if (!needed[ref])
			continue;
		for (int i = 0; i < ir_ops[plan->exprs[ref].op].arity; i++)
			needed[plan->exprs[ref].operand[i]] = true;
		count++;
	}
	return count;
}

static bool
reads_column(const IrPlan *plan, const bool *needed, int column)
{
	for (IrRef ref = 0; ref < plan->counts.nexprs; ref++)
	{
		const IrExpr *expr = &plan->exprs[ref];

		if (needed[ref] && expr->op == IR_COLUMN && expr->operand[0] == column)
			return true;
	}
	return false;
}

static void
emit_operands(Generator *cx, const IrExpr *expr, char variable, const char *separator)
{
	for (int i = 0; i < ir_ops[expr->op].arity; i++)
		emit(cx, "%s%c%d", i > 0 ? separator : "", variable, expr->operand[i]);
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
			emit(cx, "op_add(%s, wide_value(columns[%d].base), row->code%d)", type, a,
				 a);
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
		case IR_WHEN:
			emit(cx, "v%d", a);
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
			emit(cx, "row->code%d == CODE_NULL(uint%d_t)", a, 8 * cx->widths[a]);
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
		case IR_WHEN:
			emit(cx, "n%d | n%d | (v%d == 0)", a, b, b);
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
			emit(cx, "row->code%d == CODE_UNFIT(uint%d_t) ? FAULT_UNFIT : 0", a,
				 8 * cx->widths[a]);
			break;
		case IR_AND:
			emit(cx, "f%d | (n%d | (v%d != 0) ? f%d : 0)", a, a, a, b);
			break;
		case IR_OR:
			emit(cx, "f%d | (n%d | (v%d == 0) ? f%d : 0)", a, a, a, b);
			break;
		case IR_WHEN:
			emit(cx, "f%d | (!n%d & (v%d != 0) ? f%d : 0)", b, b, b, a);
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

static void
emit_exprs(Generator *cx, const bool *needed)
{
	for (IrRef ref = 0; ref < cx->plan->counts.nexprs; ref++)
	{
		if (!needed[ref])
			continue;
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

static void
emit_column_list(Generator *cx, const char *name, bool late)
{
	emit(cx, "#define %s(X)", name);
	for (int column = 0; column < cx->plan->counts.ncolumns; column++)
	{
		bool early = reads_column(cx->plan, cx->for_filter, column);

		if (late ? !early && reads_column(cx->plan, cx->for_sink, column) : early)
			emit(cx, " X(%d, uint%d_t)", column, 8 * cx->widths[column]);
	}
	emit(cx, "\n");
}

static void
emit_declarations(Generator *cx, int nsteps)
{
	const IrCounts *counts = &cx->plan->counts;

	emit(cx, "#define NCOLUMNS %d\n", counts->ncolumns);
	emit(cx, "#define NCELLS %d\n", counts->naccumulators);
	emit(cx, "#define ROW_STEPS %d\n", nsteps + counts->naccumulators);
	emit(cx, "#define CELL_KINDS");
	for (int i = 0; i < counts->naccumulators; i++)
		emit(cx, " (CellKind) %d,", cx->plan->accumulators[i].kind);
	emit(cx, "\n");
	emit_column_list(cx, "FILTER_COLUMNS", false);
	emit_column_list(cx, "LATE_COLUMNS", true);

	emit(cx, "typedef struct Args { Wide of[%d]; } Args;\n",
		 counts->nargs > 0 ? counts->nargs : 1);
	emit(cx, "typedef struct Row\n{\n");
	for (int column = 0; column < counts->ncolumns; column++)
		emit(cx, "\tuint%d_t code%d;\n", 8 * cx->widths[column], column);
	emit(cx, "} Row;\n");
}

/* The name of the accumulator in cuda/accumulate.h. */
static void
emit_accumulator_name(Generator *cx, int number)
{
	static const char *const kinds[CELL_NKINDS] = {[CELL_SUM] = "sum",
												   [CELL_FLOAT_SUM] = "float_sum",
												   [CELL_MIN] = "min",
												   [CELL_MAX] = "max"};
	const IrAccumulator		*accumulator = &cx->plan->accumulators[number];

	emit(cx, "%s_%s", kinds[accumulator->kind], value_type(cx, accumulator->input));
}

static void
emit_state(Generator *cx)
{
	int count = cx->plan->counts.naccumulators;

	emit(cx, "typedef struct State\n{\n");
	for (int i = 0; i < count; i++)
	{
		emit(cx, "\t");
		emit_accumulator_name(cx, i);
		emit(cx, "_state a%d;\n", i);
	}
	emit(cx, "} State;\nROW_FN State state_empty(void)\n{\n\tState state;\n");
	for (int i = 0; i < count; i++)
	{
		emit(cx, "\tstate.a%d = ", i);
		emit_accumulator_name(cx, i);
		emit(cx, "_empty();\n");
	}
	emit(cx, "\treturn state;\n}\n"
			 "ROW_FN void state_export(const State *state, Cell *cells)\n{\n");
	for (int i = 0; i < count; i++)
	{
		emit(cx, "\tcells[%d] = ", i);
		emit_accumulator_name(cx, i);
		emit(cx, "_cell(state->a%d);\n", i);
	}
	emit(cx, "}\n");
}

#define ROW_PARAMETERS \
	"const Args *args, const KernelColumn *columns, const Row *row, bool active"

/* The result is whether the row passes, whether or not it is active. */
static void
emit_filter(Generator *cx, IrRef filter)
{
	emit(cx, "ROW_FN bool row_filter(" ROW_PARAMETERS ", uint32_t *faults)\n{\n");
	emit_exprs(cx, cx->for_filter);
	emit(cx, "\t*faults |= active ? f%d : 0;\n", filter);
	emit(cx, "\treturn !n%d & (v%d != 0);\n}\n", filter, filter);
}

static void
emit_accumulate(Generator *cx)
{
	emit(cx, "ROW_FN void row_accumulate(" ROW_PARAMETERS
			 ", State *state, uint32_t *faults)\n{\n");
	emit_exprs(cx, cx->for_sink);
	for (int i = 0; i < cx->plan->counts.naccumulators; i++)
	{
		IrRef input = cx->plan->accumulators[i].input;

		emit(cx, "\t*faults |= active ? f%d : 0;\n\tstate->a%d = ", input, i);
		emit_accumulator_name(cx, i);
		emit(cx, "_step(state->a%d, v%d, active & !n%d);\n", i, input, input);
	}
	emit(cx, "}\n");
}

/* Returns malloc'd text, or NULL if out of memory. */
char *
codegen_source(const Variant *variant, const IrPipeline *pipeline)
{
	const IrPlan *plan = variant->plan;
	Generator cx = {.plan = plan, .widths = variant->widths, .facts = variant->facts};
	char	 *text = NULL;
	size_t	  length;
	bool	  failed;

	cx.out = open_memstream(&text, &length);
	if (cx.out == NULL)
		return NULL;

	cx.for_filter[pipeline->filter] = true;
	for (int i = 0; i < plan->counts.naccumulators; i++)
		cx.for_sink[plan->accumulators[i].input] = true;

	emit_declarations(&cx, mark_operands(plan, cx.for_filter) +
							   mark_operands(plan, cx.for_sink));
	emit_state(&cx);
	emit_filter(&cx, pipeline->filter);
	emit_accumulate(&cx);

	failed = ferror(cx.out);
	if (fclose(cx.out) != 0 || failed)
	{
		free(text);
		return NULL;
	}
	return text;
}
