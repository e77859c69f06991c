/*
 * sum_first.c
 *	  Summing a relation's rows by key, before joins multiply them.
 *
 * The joins that expand, and those that need them, are LATE; the rest, and the
 * relation, are EARLY.  The pipeline is split in two.  The first does what is early,
 * and groups its rows by all that the second needs of them.  The second joins those
 * groups with the late sides, and fills the same cells as the original would have.
 *
 * That pays because the value being summed need not be a key: the sum of value * weight
 * over a group is weight * the sum of value.  Only the value's CLASS is: whether it is
 * NULL, and of a float its sign and whether it is zero.  The sum is then NULL, or minus
 * zero, just if the products are.
 *
 * The new pipelines fault wherever the original could, and in more cases.  After a
 * fault the caller therefore runs the original.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "pg/columns.h"
#include "pg/lower/expansion.h"

/* So many floats within such a factor of one can neither overflow nor underflow. */
#define MAX_FLOAT_FACTORS 7
#define MAX_FLOAT_FACTOR 1e19

typedef struct Split
{
	Program *program;
	IrSides	 late;
	IrSides	 sides[IR_MAX_EXPRS]; /* of the original expressions */
	double	 nvalues[IR_MAX_EXPRS];
	IrRef	 rewritten[IR_MAX_EXPRS];
	IrRef	 summed[IR_MAX_EXPRS];

	/* Of the first pipeline.  Its cells are columns that follow "first_cell" keys. */
	int	   first_cell;
	int	   nkeys;
	IrKey  keys[KERNEL_MAX_KEYS];
	double ngroups;
} Split;

/* early * late, of which either may be IR_NONE for one. */
typedef struct Product
{
	IrRef early;
	IrRef late;
	IrRef guard; /* has the faults of the original's checks */
	int	  nfactors;
} Product;

static IrRef rewrite(Split *split, IrRef ref);

static bool
is_truth_value(IrOp op)
{
	return op == IR_AND || op == IR_OR || op == IR_NOT || op == IR_IS_TRUE ||
		   op == IR_IS_NULL || op == IR_LT || op == IR_LE || op == IR_EQ;
}

/* Guesses how many values each expression has. */
static void
count_values(const Program *program, double *counts)
{
	for (IrRef ref = 0; ref < program->plan.counts.nexprs; ref++)
	{
		const IrExpr	   *expr = &program->exprs[ref];
		const SourceColumn *column =
			expr->op == IR_COLUMN && expr->operand[0] < program->plan.counts.ncolumns
				? program->columns[expr->operand[0]]
				: NULL;

		counts[ref] = 1;
		for (int i = 0; i < ir_ops[expr->op].arity; i++)
			counts[ref] = Min(counts[ref] * counts[expr->operand[i]], PG_UINT32_MAX);

		if (column != NULL)
			counts[ref] = column->key.encoding == ENCODE_DISPLAY_SCALE
							  ? 2
							  : gpuq6_column_distinct_values(column);
		else if (expr->op == IR_FIELD)
			counts[ref] =
				program->sides[program->fields[expr->operand[0]].side]->side.nrows;
		else if (expr->op == IR_MATCH)
			counts[ref] = program->source->nrows;
		else if (is_truth_value(expr->op))
			counts[ref] = Min(counts[ref], 2);
		if (counts[ref] < 0)
			counts[ref] = PG_UINT32_MAX;
	}
}

static bool
reads_early(const Split *split, IrRef ref)
{
	return (split->sides[ref] & ~split->late) != 0;
}

static bool
reads_late(const Split *split, IrRef ref)
{
	return (split->sides[ref] & split->late) != 0;
}

static bool
is_float(const Split *split, IrRef ref)
{
	return split->program->exprs[ref].type == IR_TYPE_FLOAT;
}

/* These three add to the first pipeline, and return what the second reads. */

static IrRef
key_column(Split *split, IrRef value, double nvalues)
{
	int number = 0;

	while (number < split->nkeys && split->keys[number].value != value)
		number++;
	if (number == KERNEL_MAX_KEYS)
		return gpuq6_refuse(split->program, "too many keys");
	if (number == split->nkeys)
	{
		split->keys[split->nkeys++] = (IrKey){value, IR_NONE};
		split->ngroups *= nvalues;
	}
	return gpuq6_ir_unary(split->program, IR_COLUMN, number);
}

static IrRef
cell_column(Split *split, CellKind kind, IrRef input)
{
	return gpuq6_ir_unary(split->program, IR_COLUMN,
						  split->first_cell +
							  gpuq6_ir_partial(split->program, kind, input));
}

/* The aggregate of a class of rows, which is of that class. */
static IrRef
class_aggregate(Split *split, CellKind kind, IrRef input)
{
	Program *program = split->program;
	IrRef	 cell = cell_column(split, kind, input);
	IrRef class;
	IrRef is_zero;

	if (kind != CELL_FLOAT_SUM)
		return gpuq6_ir_when(program, cell,
							 key_column(split, gpuq6_ir_not_null(program, input), 1));

	/* The keys of the zeros are -1 and 0. */
	class = gpuq6_ir_by(program, IR_LESSER,
						gpuq6_ir_unary(program, IR_FLOAT_KEY, input), 1);
	class = key_column(split, gpuq6_ir_by(program, IR_GREATER, class, -2), 2);
	is_zero = gpuq6_ir_by(
		program, IR_EQ,
		gpuq6_ir(program, IR_MUL, class, gpuq6_ir_by(program, IR_ADD, class, 1)), 0);
	return gpuq6_ir_unary(program, IR_FLOAT8_FROM_KEY,
						  gpuq6_ir3(program, IR_CHOOSE, cell, class,
									gpuq6_ir_unary(program, IR_NOT, is_zero)));
}

static IrRef
multiply(Split *split, IrRef a, IrRef b)
{
	if (a == IR_NONE || b == IR_NONE)
		return a == IR_NONE ? b : a;
	return gpuq6_ir(split->program, is_float(split, a) ? IR_FLOAT_MUL : IR_MUL, a, b);
}

/* The value, with the faults of "guard" too. */
static IrRef
guarded(Program *program, IrRef value, IrRef guard)
{
	if (value == IR_NONE || guard == IR_NONE)
		return value == IR_NONE ? guard : value;
	return gpuq6_ir3(program, IR_CHOOSE, value, value, guard);
}

static IrRef
moderate_float(Program *program, IrRef value)
{
	IrRef size = gpuq6_ir_unary(program, IR_FLOAT_KEY,
								gpuq6_ir_unary(program, IR_FLOAT_ABS, value));

	size = gpuq6_ir_when(program, size, size);
	return guarded(program, value,
				   gpuq6_ir_check(program, size, float8_key(1 / MAX_FLOAT_FACTOR),
								  float8_key(MAX_FLOAT_FACTOR)));
}

/* If the products of a group's extremes are within a type's range, all are. */
static IrRef
check_extremes(Split *split, const IrExpr *check, const Product *product)
{
	static const CellKind kinds[] = {CELL_MIN, CELL_MAX};
	IrRef				  guard = product->guard;

	for (int i = 0; i < lengthof(kinds); i++)
	{
		IrRef extreme = multiply(
			split, class_aggregate(split, kinds[i], product->early), product->late);

		guard = guarded(split->program, guard,
						gpuq6_ir3(split->program, IR_CHECK, extreme, check->operand[1],
								  check->operand[2]));
	}
	return guard;
}

/* False if the expression is no product of what is early and what is late. */
static bool
factorize(Split *split, IrRef ref, Product *product)
{
	const IrExpr expr = split->program->exprs[ref];
	Product		 other;

	check_stack_depth();
	if (!reads_early(split, ref) || !reads_late(split, ref))
	{
		IrRef factor = is_float(split, ref) ? moderate_float(split->program, ref) : ref;

		*product = reads_early(split, ref) ? (Product){factor, IR_NONE, IR_NONE, 1}
										   : (Product){IR_NONE, factor, IR_NONE, 1};
		return true;
	}
	if (expr.op != IR_MUL && expr.op != IR_FLOAT_MUL && expr.op != IR_CHECK &&
		expr.op != IR_FLOAT_CHECK)
		return false;
	if (!factorize(split, expr.operand[0], product))
		return false;
	if (expr.op == IR_CHECK)
		product->guard = check_extremes(split, &expr, product);
	if (expr.op == IR_CHECK || expr.op == IR_FLOAT_CHECK)
		return true;
	if (!factorize(split, expr.operand[1], &other))
		return false;
	product->early = multiply(split, product->early, other.early);
	product->late = multiply(split, product->late, other.late);
	product->guard = guarded(split->program, product->guard, other.guard);
	product->nfactors += other.nfactors;
	return product->nfactors <= MAX_FLOAT_FACTORS;
}

static IrRef sum_over_group(Split *split, IrRef ref);

static IrRef
derive_sum(Split *split, IrRef ref)
{
	Program		*program = split->program;
	const IrExpr expr = program->exprs[ref];
	CellKind	 kind = is_float(split, ref) ? CELL_FLOAT_SUM : CELL_SUM;
	Product		 product;
	IrRef		 a;
	IrRef		 b;

	if (reads_early(split, ref) && !reads_late(split, ref))
		return class_aggregate(split, kind, ref);
	if (reads_early(split, ref) && expr.op == IR_CHOOSE)
	{
		a = sum_over_group(split, expr.operand[0]);
		b = sum_over_group(split, expr.operand[1]);
		return gpuq6_ir3(program, IR_CHOOSE, a, b, rewrite(split, expr.operand[2]));
	}
	if (reads_early(split, ref) && expr.op == IR_FLOAT_CHECK &&
		program->exprs[expr.operand[0]].op == IR_CHOOSE)
		return gpuq6_ir(program, IR_FLOAT_CHECK, sum_over_group(split, expr.operand[0]),
						expr.operand[1]);
	if (reads_early(split, ref) && factorize(split, ref, &product))
	{
		a = class_aggregate(split, kind, product.early);
		return guarded(program, multiply(split, a, product.late), product.guard);
	}

	/* It is the same in all rows of a group. */
	a = cell_column(split, CELL_SUM, gpuq6_ir_const(program, 1));
	a = kind == CELL_SUM ? a : gpuq6_ir_unary(program, IR_FLOAT_FROM_INT, a);
	return multiply(split, a, rewrite(split, ref));
}

/* In the second pipeline: the sum of an original expression over a group's rows. */
static IrRef
sum_over_group(Split *split, IrRef ref)
{
	check_stack_depth();
	if (split->summed[ref] == IR_NONE)
		split->summed[ref] = derive_sum(split, ref);
	return split->summed[ref];
}

static bool
tests_minus_zero(const Program *program, const IrExpr *expr)
{
	const IrExpr *other = &program->exprs[expr->operand[1]];

	return expr->op == IR_EQ && program->exprs[expr->operand[0]].op == IR_FLOAT_KEY &&
		   other->op == IR_CONST &&
		   wide_value(program->consts[other->operand[0]]) == float8_key(-0.0);
}

static IrRef
derive_rewritten(Split *split, IrRef ref)
{
	Program *program = split->program;
	IrExpr	 expr = program->exprs[ref];
	IrRef	 first = expr.operand[0];

	if (!reads_late(split, ref) && expr.type == IR_TYPE_INT)
		return key_column(split, ref, split->nvalues[ref]);
	if (!reads_late(split, ref) && expr.type == IR_TYPE_FLOAT)
		return gpuq6_ir_unary(program, IR_FLOAT8_FROM_KEY,
							  key_column(split,
										 gpuq6_ir_unary(program, IR_FLOAT_KEY, ref),
										 split->nvalues[ref]));

	if (expr.op == IR_IS_NULL && program->exprs[first].type != IR_TYPE_STRING)
		expr.operand[0] = sum_over_group(split, first);
	else if (tests_minus_zero(program, &expr))
		expr.operand[0] =
			gpuq6_ir_unary(program, IR_FLOAT_KEY,
						   sum_over_group(split, program->exprs[first].operand[0]));
	else
	{
		for (int i = 0; i < ir_ops[expr.op].arity; i++)
			expr.operand[i] = rewrite(split, expr.operand[i]);
	}
	return gpuq6_ir3(program, expr.op, expr.operand[0], expr.operand[1],
					 expr.operand[2]);
}

/* In the second pipeline: an original expression, as it is in each row of a group. */
static IrRef
rewrite(Split *split, IrRef ref)
{
	check_stack_depth();
	if (split->rewritten[ref] == IR_NONE)
		split->rewritten[ref] =
			reads_early(split, ref) ? derive_rewritten(split, ref) : ref;
	return split->rewritten[ref];
}

static IrAccumulator
rewrite_accumulator(Split *split, IrAccumulator accumulator)
{
	IrRef input = accumulator.input;

	accumulator.pipeline = 1;
	if (accumulator.kind == CELL_FLOAT_PAIR)
		gpuq6_refuse(split->program, "the sum has to be exact");
	else if (accumulator.kind == CELL_SUM || accumulator.kind == CELL_FLOAT_SUM)
		accumulator.input = sum_over_group(split, input);
	else if (reads_early(split, input) && !reads_late(split, input))
		accumulator.input = class_aggregate(split, accumulator.kind, input);
	else
		accumulator.input = rewrite(split, input);
	return accumulator;
}

static bool
is_late(const Split *split, const IrJoin *join)
{
	return (split->late & 1u << join->side) != 0;
}

/* What is to replace the original's joins, keys and accumulators. */
typedef struct Halves
{
	IrJoin		  joins[IR_MAX_JOINS];
	int			  nearly;
	int			  njoins;
	IrKey		  keys[KERNEL_MAX_KEYS];
	IrAccumulator accumulators[IR_MAX_ACCUMULATORS];
} Halves;

/* A late side that is selective also keeps rows without a match from being grouped. */
static void
split_joins(Split *split, Halves *halves)
{
	Program		 *program = split->program;
	const IrJoin *end = program->joins + program->plan.counts.njoins;
	IrRef		  always = gpuq6_ir_const(program, true);

	halves->njoins = 0;
	for (const IrJoin *join = program->joins; join < end; join++)
	{
		if (!is_late(split, join))
			halves->joins[halves->njoins++] = *join;
		else if (join->kind == MATCH_EACH && !reads_late(split, join->key) &&
				 program->sides[join->side]->rel->is_selective)
			halves->joins[halves->njoins++] =
				(IrJoin){join->side, MATCH_ANY, .key = join->key, always, always};
	}
	halves->nearly = halves->njoins;
	for (const IrJoin *join = program->joins; join < end; join++)
	{
		IrJoin *late = &halves->joins[halves->njoins];

		if (!is_late(split, join))
			continue;
		*late = *join;
		split->nvalues[join->key] =
			Min(split->nvalues[join->key],
				Max(program->sides[join->side]->side.nkeys, 1) * 2.0);
		late->key = rewrite(split, join->key);
		late->condition = rewrite(split, join->condition);
		late->filter = rewrite(split, join->filter);
		halves->njoins++;
	}
}

static void
split_pipeline(Split *split, Halves *halves)
{
	Program			 *program = split->program;
	const IrPipeline *original = &program->pipelines[0];

	memset(split->rewritten, 0xff, sizeof(split->rewritten));
	memset(split->summed, 0xff, sizeof(split->summed));
	split->nkeys = 0;
	split->ngroups = 1;

	split_joins(split, halves);
	for (int i = 0; i < original->nkeys; i++)
	{
		halves->keys[i] = program->keys[original->first_key + i];
		halves->keys[i].value = rewrite(split, halves->keys[i].value);
	}
	for (int i = 0; i < program->plan.counts.naccumulators; i++)
		halves->accumulators[i] = rewrite_accumulator(split, program->accumulators[i]);
	if (split->nkeys == 0)
		key_column(split, gpuq6_ir_const(program, 0), 1);
}

/* The pipeline after the original, if any, ranks or exports the result. */
static void
replace_pipeline(const Split *split, const Halves *halves)
{
	Program	  *program = split->program;
	IrCounts  *counts = &program->plan.counts;
	IrPipeline first = program->pipelines[0];
	IrRef	   always = gpuq6_ir_const(program, true);

	program->pipelines[2] = program->pipelines[1];
	if (counts->npipelines++ == 2 && program->pipelines[2].sink == IR_SINK_SIDE)
		program->pipelines[2].source = 1;
	program->pipelines[1] = (IrPipeline){0,
										 always,
										 always,
										 IR_SINK_RESULT,
										 first.first_key,
										 first.nkeys,
										 halves->nearly,
										 halves->njoins - halves->nearly};
	memcpy(&program->keys[first.first_key], halves->keys, first.nkeys * sizeof(IrKey));
	memcpy(program->accumulators, halves->accumulators,
		   counts->naccumulators * sizeof(IrAccumulator));
	memcpy(program->joins, halves->joins, halves->njoins * sizeof(IrJoin));
	counts->njoins = halves->njoins;

	program->pipelines[0] = (IrPipeline){first.source,
										 first.filter,
										 first.skip_filter,
										 IR_SINK_PARTIAL,
										 counts->nkeys,
										 split->nkeys,
										 0,
										 halves->nearly};
	memcpy(&program->keys[counts->nkeys], split->keys, split->nkeys * sizeof(IrKey));
	counts->nkeys += split->nkeys;
	program->npartial_groups = split->ngroups;
}

/* Whether it aggregates, and has no DISTINCT aggregate. */
static bool
has_one_scan(const Program *program)
{
	return program->pipelines[0].sink == IR_SINK_RESULT &&
		   (program->plan.counts.npipelines == 1 ||
			program->pipelines[1].sink != IR_SINK_SET);
}

/*
 * Leaves the program as it was and returns false, if it cannot or makes too many
 * groups.
 */
bool
gpuq6_sum_first(Program *program, double max_groups)
{
	IrCounts before = program->plan.counts;
	Split	*split;
	Halves	 halves;

	if (!has_one_scan(program))
		return false;
	split = palloc(sizeof(Split));
	split->program = program;
	split->late = 0;
	split->first_cell = 0;
	ir_find_sides(&program->plan, split->sides);
	count_values(program, split->nvalues);
	for (const IrJoin *join = program->joins; join < program->joins + before.njoins;
		 join++)
	{
		if (gpuq6_join_expands(program, join) || reads_late(split, join->key) ||
			reads_late(split, join->condition) || reads_late(split, join->filter))
			split->late |= 1u << join->side;
	}

	/* The first time only finds out how many keys there are. */
	split_pipeline(split, &halves);
	gpuq6_program_undo(program, &before);
	split->first_cell = split->nkeys;
	split_pipeline(split, &halves);
	if (program->refusal != NULL || split->ngroups > max_groups ||
		before.nkeys + split->nkeys > IR_MAX_KEYS ||
		ir_args_size(&program->plan.counts, split->nkeys) > KERNEL_ARGS_BYTES)
	{
		gpuq6_program_undo(program, &before);
		return false;
	}
	replace_pipeline(split, &halves);
	return true;
}
