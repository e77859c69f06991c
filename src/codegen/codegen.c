/*
 * codegen.c
 *	  The source text of a pipeline's row logic.
 *
 * The text is straight-line code in the common subset of C and CUDA C++.  It is
 * built only from the strings in this file and from integers, so nothing that a
 * user wrote can enter it.  For the skeletons in cuda/ it defines:
 *
 *	NCOLUMNS, NKEYS, NCELLS
 *	READS_TABLE			or else groups, which have SOURCE_KEYS
 *	READS_STRINGS		whether the row logic does
 *	MAKES_RANKS			whether that is the sink
 *	ROW_STEPS			a measure of the row logic's length
 *	FILTER_COLUMNS(X)	X(number, code type) for each column that the filter reads
 *	LATE_COLUMNS(X)		the same for the other columns that are read
 *	KEYS(X)				X(number, word, nwords) for each key
 *	CELLS(X)			X(number, kind, accumulator, word, nwords) for each cell
 *	KEY_WORDS, CELL_WORDS, KEYS_ARE_PACKED, GROUPS_ARE_FEW; see layout.c
 *	Args, Row, Outputs	the arguments, one row's codes, and what its sink gets
 *	row_filter(), row_outputs()
 *
 * Expression N is three variables: its value vN, whether it is NULL nN, and its
 * faults fN.  The last two are often constants, which the compiler folds away.
 */
#include "codegen/codegen.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define emit(cx, ...) fprintf((cx)->out, __VA_ARGS__)

/*
 * Finding a row's place among many groups takes about as long as this many
 * operators.
 */
#define GROUPING_STEPS 100

typedef struct Generator
{
	FILE			  *out;
	const IrPlan	  *plan;
	const IrPipeline  *pipeline;
	const Inputs	  *inputs;
	const GroupLayout *layout;
	const Facts		  *facts;
	bool for_filter[IR_MAX_EXPRS]; /* which expressions each function needs */
	bool for_sink[IR_MAX_EXPRS];
} Generator;

void
variant_init(Variant *variant, const Inputs *inputs, const GroupLayout *layout)
{
	Range ranges[IR_MAX_EXPRS];

	variant->inputs = inputs;
	variant->layout = layout;
	facts_derive(inputs, false, variant->facts, ranges);
}

/* Writes all that the text depends on, except for the plan, and returns its size. */
size_t
variant_describe(const Variant *variant, char *bytes)
{
	const Inputs	  *inputs = variant->inputs;
	const IrCounts	  *counts = &inputs->plan->counts;
	const GroupLayout *layout = variant->layout;
	int				   ncolumns = ir_ncolumns(inputs->plan, inputs->pipeline);
	char			  *next = bytes;

	*next++ = inputs->pipeline - inputs->plan->pipelines;
	for (int i = 0; i < ncolumns; i++)
		*next++ = inputs->columns[i].width;
	for (int i = 0; i < counts->narrays; i++)
		*next++ = inputs->arrays[i].width;
	if (layout != NULL)
	{
		*next++ = layout->is_packed;
		*next++ = layout_has_few_groups(layout);
		for (int i = 0; i < layout->nkeys; i++)
			*next++ = layout->keys[i].nwords;
		for (int i = 0; i < layout->ncells; i++)
			*next++ = layout->cells[i].nwords;
	}
	return (char *) mempcpy(next, variant->facts, counts->nexprs * sizeof(Facts)) -
		   bytes;
}

/*
 * Whether the kernel only compares, adds and multiplies, which needs little
 * optimizing.
 */
bool
variant_is_simple(const Variant *variant)
{
	const IrPlan *plan = variant->inputs->plan;

	for (IrRef ref = 0; ref < plan->counts.nexprs; ref++)
	{
		IrOp op = plan->exprs[ref].op;

		if (op == IR_DIV || op == IR_FLOOR_DIV || op == IR_ROUND_DIV || op == IR_MOD ||
			op == IR_MONTH_OF_DAY || op == IR_STRING)
			return false;
	}
	return variant->layout == NULL;
}

static const char *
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

/* The width of the codes in a column or an array. */
static int
code_bits(const Generator *cx, const IrExpr *expr)
{
	if (expr->op == IR_COLUMN)
		return 8 * cx->inputs->columns[expr->operand[0]].width;
	return 8 * cx->inputs->arrays[cx->plan->exprs[expr->operand[0]].operand[0]].width;
}

static bool
reads_strings(const Generator *cx)
{
	for (IrRef ref = 0; ref < cx->plan->counts.nexprs; ref++)
	{
		if ((cx->for_filter[ref] || cx->for_sink[ref]) &&
			cx->plan->exprs[ref].op == IR_STRING)
			return true;
	}
	return false;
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
			emit(cx, "op_add(%s, wide_value(columns[%d].base), c%d)", type, a, ref);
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
	else if (expr->op == IR_LOOKUP)
		emit(cx, "\tconst uint%d_t c%d = ARRAY_CODE(uint%d_t, v%d, v%d);\n",
			 code_bits(cx, expr), ref, code_bits(cx, expr), operand[0], operand[1]);
	else if (expr->op == IR_CHOOSE)
		emit(cx, "\tconst bool c%d = !n%d & (v%d != 0);\n", ref, operand[2],
			 operand[2]);
}

static void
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

static void
emit_column_list(Generator *cx, const char *name, bool late)
{
	emit(cx, "#define %s(X)", name);
	for (int column = 0; column < ir_ncolumns(cx->plan, cx->pipeline); column++)
	{
		bool early = reads_column(cx->plan, cx->for_filter, column);

		if (late ? !early && reads_column(cx->plan, cx->for_sink, column) : early)
			emit(cx, " X(%d, uint%d_t)", column, 8 * cx->inputs->columns[column].width);
	}
	emit(cx, "\n");
}

static void
emit_source(Generator *cx)
{
	const IrCounts	 *counts = &cx->plan->counts;
	const IrPipeline *source = ir_source(cx->plan, cx->pipeline);
	int				  ncolumns = ir_ncolumns(cx->plan, cx->pipeline);

	emit(cx, "#define READS_TABLE %d\n", source == NULL);
	emit(cx, "#define READS_STRINGS %d\n", reads_strings(cx));
	emit(cx, "#define SOURCE_KEYS %d\n", source != NULL ? source->nkeys : 0);
	emit(cx, "#define NCOLUMNS %d\n", ncolumns);
	emit_column_list(cx, "FILTER_COLUMNS", false);
	emit_column_list(cx, "LATE_COLUMNS", true);

	/* As in ir_args_size(), no array is empty. */
	emit(cx,
		 "typedef struct Args { Wide of[%d]; KernelArray arrays[%d]; GroupKey "
		 "keys[%d]; } Args;\n",
		 counts->nargs + 1, counts->narrays + 1, cx->pipeline->nkeys + 1);
	emit(cx, "typedef struct Row\n{\n");
	for (int column = 0; column < ncolumns; column++)
		emit(cx, "\tuint%d_t code%d;\n", 8 * cx->inputs->columns[column].width, column);
	emit(cx, "} Row;\n");
}

static IrRef
key_value(const Generator *cx, int key)
{
	return cx->plan->keys[cx->pipeline->first_key + key].value;
}

static const char *
input_type(const Generator *cx, int cell)
{
	const IrAccumulator *accumulator = &cx->plan->accumulators[cell];

	/* The facts of another pipeline's input are not known. */
	if (cx->plan->exprs[accumulator->input].type == IR_TYPE_INT &&
		ir_input(cx->plan, cx->pipeline, cell) == IR_NONE)
		return "bool";
	return value_type(cx, accumulator->input);
}

static void
emit_layout(Generator *cx)
{
	const GroupLayout *layout = cx->layout;

	emit(cx, "#define KEY_WORDS %d\n", layout->key_words);
	emit(cx, "#define CELL_WORDS %d\n", layout->cell_words);
	emit(cx, "#define KEYS_ARE_PACKED %d\n", layout->is_packed);
	emit(cx, "#define GROUPS_ARE_FEW %d\n", layout_has_few_groups(layout));
	emit(cx, "#define KEYS(X)");
	for (int i = 0; i < layout->nkeys; i++)
		emit(cx, " X(%d, %d, %d)", i, layout->keys[i].word, layout->keys[i].nwords);
	emit(cx, "\n");
}

static void
emit_sink(Generator *cx)
{
	/* With a type, these name the accumulators in cuda/accumulate.h. */
	static const char *const kinds[CELL_NKINDS] = {
		[CELL_SUM] = "sum", [CELL_FLOAT_SUM] = "float_sum",
		[CELL_MIN] = "min", [CELL_MAX] = "max",
		[CELL_OR] = "or",	[CELL_FLOAT_PAIR] = "float_pair"};
	int ncells = ir_ncells(cx->plan, cx->pipeline);

	emit(cx, "#define MAKES_RANKS %d\n", cx->pipeline->sink == IR_SINK_RANK);
	emit(cx, "#define NKEYS %d\n#define NCELLS %d\n", cx->pipeline->nkeys, ncells);
	if (cx->layout != NULL)
		emit_layout(cx);

	emit(cx, "#define CELLS(X)");
	for (int i = 0; i < ncells; i++)
	{
		int		  kind = cx->plan->accumulators[i].kind;
		GroupCell place = cx->layout != NULL ? cx->layout->cells[i] : (GroupCell){0};

		emit(cx, " X(%d, (CellKind) %d, %s_%s, %d, %d)", i, kind, kinds[kind],
			 input_type(cx, i), place.word, place.nwords);
	}

	emit(cx, "\ntypedef struct Outputs\n{\n");
	for (int i = 0; i < cx->pipeline->nkeys; i++)
		emit(cx, "\t%s key%d;\n\tbool is_null%d;\n", value_type(cx, key_value(cx, i)),
			 i, i);
	for (int i = 0; i < ncells; i++)
		emit(cx, "\t%s input%d;\n\tbool counts%d;\n", input_type(cx, i), i, i);
	emit(cx, "} Outputs;\n");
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
emit_outputs(Generator *cx)
{
	emit(cx, "ROW_FN Outputs row_outputs(" ROW_PARAMETERS
			 ", uint32_t *faults)\n{\n\tOutputs out;\n");
	emit_exprs(cx, cx->for_sink);
	for (int i = 0; i < cx->pipeline->nkeys; i++)
	{
		IrRef key = key_value(cx, i);

		emit(cx, "\t*faults |= active ? f%d : 0;\n", key);
		emit(cx, "\tout.key%d = v%d;\n\tout.is_null%d = n%d;\n", i, key, i, key);
	}
	for (int i = 0; i < ir_ncells(cx->plan, cx->pipeline); i++)
	{
		IrRef input = ir_input(cx->plan, cx->pipeline, i);

		if (input == IR_NONE)
		{
			emit(cx, "\tout.input%d = 0;\n\tout.counts%d = false;\n", i, i);
			continue;
		}
		emit(cx, "\t*faults |= active ? f%d : 0;\n", input);
		emit(cx, "\tout.input%d = v%d;\n\tout.counts%d = !n%d;\n", i, input, i, input);
	}
	emit(cx, "\treturn out;\n}\n");
}

/* Returns malloc'd text, or NULL if out of memory. */
char *
codegen_source(const Variant *variant)
{
	const IrPlan	 *plan = variant->inputs->plan;
	const IrPipeline *pipeline = variant->inputs->pipeline;
	Generator		  cx = {.plan = plan,
							.pipeline = pipeline,
							.inputs = variant->inputs,
							.layout = variant->layout,
							.facts = variant->facts};
	char			 *text = NULL;
	size_t			  length;
	int				  nsteps = ir_ncells(plan, pipeline);
	bool			  failed;

	cx.out = open_memstream(&text, &length);
	if (cx.out == NULL)
		return NULL;

	cx.for_filter[pipeline->filter] = true;
	ir_mark_outputs(plan, pipeline, cx.for_sink);
	nsteps +=
		ir_mark_operands(plan, cx.for_filter) + ir_mark_operands(plan, cx.for_sink);
	if (cx.layout != NULL && !layout_has_few_groups(cx.layout))
		nsteps += GROUPING_STEPS;

	emit(&cx, "#define ROW_STEPS %d\n", nsteps);
	emit_source(&cx);
	emit_sink(&cx);
	emit_filter(&cx, pipeline->filter);
	emit_outputs(&cx);

	failed = ferror(cx.out);
	if (fclose(cx.out) != 0 || failed)
	{
		free(text);
		return NULL;
	}
	return text;
}
