/*
 * codegen.c
 *	  The source text of a pipeline's row logic.
 *
 * The text is straight-line code in the common subset of C and CUDA C++.  It is
 * built only from the strings in this file and from integers, so nothing that a
 * user wrote can enter it.  For the skeletons in cuda/ it defines:
 *
 *	NCOLUMNS, NKEYS, NCELLS, NJOINS
 *	READS_TABLE, READS_SIDE		or else groups, which have SOURCE_KEYS
 *	READS_STRINGS				whether the row logic does
 *	MAKES_RANKS, MAKES_SIDE		whether that is the sink
 *	HAS_KEYS					whether it is any but a result without keys
 *	ROW_STEPS					a measure of the length of what is done to whole strips
 *	FILTER_COLUMNS(X)			X(number, code type) for each column that the filter reads
 *	LATE_COLUMNS(X)				the same for the other columns that are read
 *	JOINS(X)					X(number, side, form, kind, spreads) for each join
 *	SCREENS(X)					X(number, columns that are new, all its columns)
 *	KEYS(X)				X(number, word, nwords) for each key
 *	CELLS(X)			X(number, kind, accumulator, word, nwords) for each cell
 *	KEY_WORDS, CELL_WORDS, KEYS_ARE_PACKED, GROUPS_ARE_FEW; see layout.c
 *	Args, Row, Outputs	the arguments, one row's codes, and what its sink gets
 *	row_filter(), row_outputs(), and join_keyN(), join_conditionN(), join_filterN()
 */
#include "codegen/codegen.h"

#include <stdlib.h>

#include "codegen/expressions.h"

/*
 * Finding a row's place among many groups takes about as long as this many
 * operators.
 */
#define GROUPING_STEPS 100

/* gcc -O3 takes up to 4 seconds for this many, and a minute for four times as many. */
#define MAX_OPTIMIZED_STEPS 400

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
	for (int i = 0; i < counts->nfields; i++)
		*next++ = inputs->fields[i].width;
	for (int i = 0; i < counts->nsides; i++)
		*next++ = inputs->sides[i].form;
	if (layout != NULL)
	{
		*next++ = layout->is_packed;
		*next++ = layout_has_few_groups(layout);
		for (int i = 0; i < layout->nkeys; i++)
		{
			*next++ = layout->keys[i].nwords;
			*next++ = layout->keys[i].word;
		}
		for (int i = 0; i < layout->ncells; i++)
			*next++ = layout->cells[i].nwords;
	}
	return (char *) mempcpy(next, variant->facts, counts->nexprs * sizeof(Facts)) -
		   bytes;
}

Effort
variant_effort(const Variant *variant)
{
	const IrPlan *plan = variant->inputs->plan;

	if (plan->counts.nexprs + plan->counts.naccumulators > MAX_OPTIMIZED_STEPS)
		return EFFORT_LEAST;
	for (IrRef ref = 0; ref < plan->counts.nexprs; ref++)
	{
		IrOp op = plan->exprs[ref].op;

		if (op == IR_DIV || op == IR_FLOOR_DIV || op == IR_ROUND_DIV || op == IR_MOD ||
			op == IR_MONTH_OF_DAY || op == IR_STRING)
			return EFFORT_FULL;
	}
	return variant->layout == NULL && plan->counts.njoins == 0 ? EFFORT_SIMPLE
															   : EFFORT_FULL;
}

/* Some of the plan's expressions, with their operands. */
typedef struct Needs
{
	bool exprs[IR_MAX_EXPRS];
	int	 count;
} Needs;

/* What has gone into the lists of columns so far. */
typedef struct Listed
{
	bool columns[IR_MAX_SOURCE_COLUMNS];
} Listed;

static Needs
needs_of(const Generator *cx, IrRef ref)
{
	Needs needs = {0};

	needs.exprs[ref] = true;
	needs.count = ir_mark_operands(cx->plan, needs.exprs);
	return needs;
}

static bool
reads_strings(const Generator *cx, const Needs *needs)
{
	for (IrRef ref = 0; ref < cx->plan->counts.nexprs; ref++)
	{
		if (needs->exprs[ref] && cx->plan->exprs[ref].op == IR_STRING)
			return true;
	}
	return false;
}

/* Ends a macro with the columns that are needed, and not yet listed. */
static void
emit_columns(Generator *cx, const Needs *needs, Listed *listed)
{
	for (IrRef ref = 0; ref < cx->plan->counts.nexprs; ref++)
	{
		int column = cx->plan->exprs[ref].operand[0];

		if (!needs->exprs[ref] || cx->plan->exprs[ref].op != IR_COLUMN ||
			listed->columns[column])
			continue;
		listed->columns[column] = true;
		emit(cx, " X(%d, uint%d_t)", column, 8 * cx->inputs->columns[column].width);
	}
	emit(cx, "\n");
}

/* Adds their keys to "in_strips". */
static void
emit_screens(Generator *cx, Listed loaded, Needs *in_strips)
{
	for (int i = 0; i < cx->pipeline->njoins; i++)
	{
		const IrJoin *join = ir_join(cx->plan, cx->pipeline, i);
		Needs		  key = needs_of(cx, join->key);

		if (!join->screens)
			continue;
		emit(cx, "#define NEW_COLUMNS%d(X)", i);
		emit_columns(cx, &key, &loaded);
		emit(cx, "#define KEY_COLUMNS%d(X)", i);
		emit_columns(cx, &key, &(Listed){0});
		in_strips->exprs[join->key] = true;
	}
	in_strips->count = ir_mark_operands(cx->plan, in_strips->exprs);
	emit(cx, "#define SCREENS(X)");
	for (int i = 0; i < cx->pipeline->njoins; i++)
	{
		if (ir_join(cx->plan, cx->pipeline, i)->screens)
			emit(cx, " X(%d, NEW_COLUMNS%d, KEY_COLUMNS%d)", i, i, i);
	}
	emit(cx, "\n");
}

/* Without joins, whole strips go all the way to the sink. */
static void
emit_strips(Generator *cx)
{
	Needs  in_strips = needs_of(cx, cx->pipeline->filter);
	Needs  all = {0};
	Listed loaded = {0};

	emit(cx, "#define FILTER_COLUMNS(X)");
	emit_columns(cx, &in_strips, &loaded);
	if (cx->pipeline->njoins > 0)
		emit_screens(cx, loaded, &in_strips);
	ir_mark_pipeline(cx->plan, cx->pipeline, all.exprs);
	emit(cx, "#define LATE_COLUMNS(X)");
	emit_columns(cx, &all, &loaded);

	if (cx->pipeline->njoins == 0)
	{
		Needs outputs = {0};

		ir_mark_outputs(cx->plan, cx->pipeline, outputs.exprs);
		all.count = in_strips.count + ir_mark_operands(cx->plan, outputs.exprs) +
					ir_ncells(cx->plan, cx->pipeline);
		if (cx->layout != NULL && cx->pipeline->sink != IR_SINK_SIDE &&
			!layout_has_few_groups(cx->layout))
			all.count += GROUPING_STEPS;
		in_strips = all;
	}
	emit(cx, "#define ROW_STEPS %d\n", in_strips.count);
	emit(cx, "#define READS_STRINGS %d\n", reads_strings(cx, &in_strips));
}

static void
emit_source(Generator *cx)
{
	const IrCounts	 *counts = &cx->plan->counts;
	const IrPipeline *source = ir_source(cx->plan, cx->pipeline);
	int				  ncolumns = ir_ncolumns(cx->plan, cx->pipeline);

	emit(cx, "#define READS_TABLE %d\n", ir_reads_tables(cx->pipeline));
	emit(cx, "#define READS_SIDE %d\n", cx->pipeline->source == IR_FIRST_SIDE);
	emit(cx, "#define SOURCE_KEYS %d\n", source != NULL ? source->nkeys : 0);
	emit(cx, "#define NCOLUMNS %d\n", ncolumns);
	emit_strips(cx);

	/* As in ir_args_size(), no array is empty.  The fields follow the keys. */
	emit(
		cx,
		"typedef struct Args { Wide of[%d]; KernelArray arrays[%d]; GroupKey keys[%d];",
		counts->nargs + 1, counts->narrays + 1,
		cx->pipeline->nkeys + counts->nfields + 1);
	if (counts->nsides > 0)
		emit(cx, " KernelSide sides[%d];", counts->nsides);
	emit(cx, " } Args;\ntypedef struct Row\n{\n");
	for (int column = 0; column < ncolumns; column++)
		emit(cx, "\tuint%d_t code%d;\n", 8 * cx->inputs->columns[column].width, column);
	if (counts->nsides > 0)
		emit(cx, "\tuint32_t matches[%d];\n", counts->nsides);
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
	const IrAccumulator *accumulator = ir_cell(cx->plan, cx->pipeline, cell);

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
	emit(cx, "#define MAKES_SIDE %d\n", cx->pipeline->sink == IR_SINK_SIDE);
	emit(cx, "#define HAS_KEYS %d\n", cx->layout != NULL);
	emit(cx, "#define NKEYS %d\n#define NCELLS %d\n", cx->pipeline->nkeys, ncells);
	if (cx->layout != NULL)
		emit_layout(cx);

	emit(cx, "#define CELLS(X)");
	for (int i = 0; i < ncells; i++)
	{
		int		  kind = ir_cell(cx->plan, cx->pipeline, i)->kind;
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

/* Goes on with a function after its name, up to having evaluated "ref". */
static void
emit_evaluation(Generator *cx, const char *more_parameters, IrRef ref)
{
	Needs	  needs = needs_of(cx, ref);
	Generator guarded = *cx;
	IrRef	  guards[IR_MAX_EXPRS];

	find_guards(cx->plan, ref, guards);
	guarded.guards = guards;
	emit(cx, "(" ROW_PARAMETERS ", uint32_t *faults%s)\n{\n", more_parameters);
	emit_exprs(&guarded, needs.exprs);
	emit(cx, "\t*faults |= active ? f%d : 0;\n", ref);
}

/* The result is whether the row passes, whether or not it is active. */
static void
emit_test(Generator *cx, IrRef test)
{
	emit_evaluation(cx, "", test);
	emit(cx, "\treturn !n%d & (v%d != 0);\n}\n", test, test);
}

static void
emit_joins(Generator *cx)
{
	for (int i = 0; i < cx->pipeline->njoins; i++)
	{
		const IrJoin *join = ir_join(cx->plan, cx->pipeline, i);

		emit(cx, "ROW_FN bool join_key%d", i);
		emit_evaluation(cx, ", uint64_t *key", join->key);
		emit(cx, "\t*key = (uint64_t) v%d;\n\treturn !n%d;\n}\n", join->key, join->key);
		emit(cx, "ROW_FN bool join_condition%d", i);
		emit_test(cx, join->condition);
		emit(cx, "ROW_FN bool join_filter%d", i);
		emit_test(cx, join->filter);
	}
	emit(cx, "#define NJOINS %d\n#define JOINS(X)", cx->pipeline->njoins);
	for (int i = 0; i < cx->pipeline->njoins; i++)
	{
		const IrJoin *join = ir_join(cx->plan, cx->pipeline, i);

		emit(cx, " X(%d, %d, %uu, (MatchKind) %d, %d)", i, join->side,
			 cx->inputs->sides[join->side].form, join->kind, join->spreads != 0);
	}
	emit(cx, "\n");
}

static void
emit_outputs(Generator *cx)
{
	bool needed[IR_MAX_EXPRS] = {false};

	ir_mark_outputs(cx->plan, cx->pipeline, needed);
	ir_mark_operands(cx->plan, needed);
	emit(cx, "ROW_FN Outputs row_outputs(" ROW_PARAMETERS
			 ", uint32_t *faults)\n{\n\tOutputs out;\n");
	emit_exprs(cx, needed);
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

	bool failed;

	cx.out = open_memstream(&text, &length);
	if (cx.out == NULL)
		return NULL;

	emit_source(&cx);
	emit_sink(&cx);
	emit(&cx, "ROW_FN bool row_filter");
	emit_test(&cx, pipeline->filter);
	emit_joins(&cx);
	emit_outputs(&cx);

	failed = ferror(cx.out);
	if (fclose(cx.out) != 0 || failed)
	{
		free(text);
		return NULL;
	}
	return text;
}
