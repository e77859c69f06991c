/*
 * facts.c
 *	  What can be proved about each expression from the data's ranges.
 *
 * Interval arithmetic lets a kernel compute in 32 bits where that is exact, and
 * leave out tests for NULL and overflow that cannot succeed.  An expression's
 * range covers the rows where it is neither NULL nor faulted, and may be empty.
 */
#include "codegen/facts.h"

#include "cuda/calendar.h"

#define TRUTH ((Range){0, 1})

/* The greatest weight of a numeric's digit, and more. */
#define MAX_LEADING_DIGIT 1000000

typedef struct Derivation
{
	const Inputs *inputs;
	bool		  exact;
	const Facts	 *facts;
	const Range	 *ranges;
} Derivation;

static Range
range_of_bits(int bits)
{
	int128_t half;

	if (bits >= 128)
		return RANGE_ALL;
	half = (int128_t) 1 << (bits - 1);
	return (Range){-half, half - 1};
}

/* The first of 8, 16, 32, 64 and 128 that is at least "least" and holds the range. */
static int
bits_needed(Range range, int least)
{
	int bits = 8;

	while (bits < 128 && (bits < least || !range_within(range, range_of_bits(bits))))
		bits *= 2;
	return bits;
}

static Range
range_of_value(int128_t value)
{
	return (Range){value, value};
}

static int128_t
greatest_magnitude(Range range)
{
	return op_greater(int128_t, -range.min, range.max);
}

/* For an operator that only rises or only falls with each operand. */
static Range
corners_range(IrOp op, Range a, Range b, bool *raises)
{
	Range range = RANGE_EMPTY;

	for (int corner = 0; corner < 4; corner++)
	{
		int128_t x = corner & 1 ? a.max : a.min;
		int128_t y = corner & 2 ? b.max : b.min;
		int128_t value;

		switch (op)
		{
#define CORNER(name, helper, faults) \
	case name: \
		value = op_##helper(int128_t, x, y); \
		*raises |= faults; \
		break
			CORNER(IR_ADD, add, op_add_faults(x, y));
			CORNER(IR_SUB, sub, op_sub_faults(x, y));
			CORNER(IR_MUL, mul, op_mul_faults(x, y));
			CORNER(IR_DIV, div, false);
			CORNER(IR_FLOOR_DIV, floor_div, false);
			CORNER(IR_ROUND_DIV, round_div, false);
			CORNER(IR_GREATER, greater, false);
			CORNER(IR_LESSER, lesser, false);
			default:
				return RANGE_ALL;
		}
		range = range_hull(range, range_of_value(value));
	}
	return *raises ? RANGE_ALL : range;
}

static Range
division_range(IrOp op, Range a, Range b, bool *raises)
{
	int128_t most = greatest_magnitude(b) - 1;

	*raises = b.min <= 0 && b.max >= 0;
	if (op == IR_MOD)
		return range_common(range_hull(a, range_of_value(0)), (Range){-most, most});
	if (*raises)
		return (Range){-greatest_magnitude(a), greatest_magnitude(a)};
	return corners_range(op, a, b, raises);
}

static Range
calendar_range(IrOp op, Range a)
{
	Range days = {ORIGIN_DAY, LAST_DAY};
	Range months = {ORIGIN_MONTH, LAST_MONTH};

	if (op == IR_MONTH_OF_DAY)
		return range_within(a, days) ? (Range){month_of_day(a.min), month_of_day(a.max)}
									 : months;
	return range_within(a, months)
			   ? (Range){first_day_of_month(a.min), first_day_of_month(a.max)}
			   : (Range){ORIGIN_DAY, ORIGIN_DAY + UINT32_MAX};
}

/* A strict operator of integers, none of which is always NULL. */
static Range
derive_arithmetic(const Derivation *cx, const IrExpr *expr, bool *raises)
{
	Range a = cx->ranges[expr->operand[0]];
	Range b = cx->ranges[expr->operand[1]];
	Range c = cx->ranges[expr->operand[2]];

	switch (expr->op)
	{
		case IR_DIV:
		case IR_FLOOR_DIV:
		case IR_ROUND_DIV:
		case IR_MOD:
			return division_range(expr->op, a, b, raises);
		case IR_CHECK:
			*raises = !range_within(a, (Range){b.max, c.min});
			return range_common(a, (Range){b.min, c.max});
		case IR_POWER_OF_TEN:
			*raises = op_power_of_ten_faults(a.min) | op_power_of_ten_faults(a.max);
			return (Range){1, *raises ? VALUE_MAX : power_of_ten((int) a.max)};
		case IR_LEADING_DIGIT:
			return (Range){-MAX_LEADING_DIGIT, MAX_LEADING_DIGIT};
		case IR_HASH:
			return (Range){0, HASH_MAX};
		case IR_MONTH_OF_DAY:
		case IR_FIRST_DAY:
			return calendar_range(expr->op, a);
		default:
			return corners_range(expr->op, a, b, raises);
	}
}

static Range
derive_stored(const ColumnFormat *format, Facts *facts)
{
	facts->nullable |= format->summary.has_nulls;
	facts->raises = format->summary.has_unfit;
	return format->summary.range;
}

/* Whether the pipeline can yield a row that has no match in the side. */
static bool
is_outer(const Inputs *inputs, int side)
{
	for (int i = 0; i < inputs->pipeline->njoins; i++)
	{
		const IrJoin *join = ir_join(inputs->plan, inputs->pipeline, i);

		if (join->side == side)
			return join->kind == MATCH_EACH_OR_NULL || join->kind == MATCH_NONE;
	}
	return false;
}

/* Enough is known of truth values to see that a count is that of all rows. */
static Range
derive_truth(const Derivation *cx, const IrExpr *expr, Facts *facts)
{
	IrRef operand = expr->operand[0];

	facts->bits = 1;
	if (expr->op == IR_IS_NULL || expr->op == IR_IS_TRUE)
		facts->nullable = false;

	/* Whether a stored value is NULL is known even if it has no code. */
	if (expr->op == IR_IS_NULL && cx->inputs->plan->exprs[operand].op == IR_COLUMN)
		facts->may_fault = false;
	if (expr->op == IR_IS_NULL && !cx->facts[operand].nullable)
		return range_of_value(0);
	if (expr->op == IR_NOT && range_within(cx->ranges[operand], range_of_value(0)))
		return range_of_value(1);
	return TRUTH;
}

static bool
has_empty_operand(const Derivation *cx, const IrExpr *expr)
{
	for (int i = 0; i < ir_ops[expr->op].arity; i++)
	{
		if (range_is_empty(cx->ranges[expr->operand[i]]))
			return true;
	}
	return false;
}

/* Sets the facts that are the operator's own, and returns its range. */
static Range
derive_operator(const Derivation *cx, const IrExpr *expr, Facts *facts)
{
	const Inputs *inputs = cx->inputs;
	const IrRef	 *operand = expr->operand;
	Range		  range;

	switch ((IrOp) expr->op)
	{
		case IR_COLUMN:
			return derive_stored(&inputs->columns[operand[0]], facts);
		case IR_FIELD:
			facts->nullable = is_outer(inputs, inputs->plan->fields[operand[0]].side);
			return derive_stored(&inputs->fields[operand[0]], facts);
		case IR_MATCH:
			facts->nullable = is_outer(inputs, operand[0]);
			return (Range){0, cx->exact ? (int64_t) inputs->sides[operand[0]].nrows - 1
										: INT32_MAX};
		case IR_LOOKUP:
		case IR_SEARCH:
			return derive_stored(
				&inputs->arrays[inputs->plan->exprs[operand[0]].operand[0]], facts);
		case IR_ARG:
			range = range_of_value(wide_value(inputs->args[operand[0]]));
			return cx->exact ? range : range_of_bits(bits_needed(range, operand[1]));
		case IR_CONST:
			return range_of_value(wide_value(inputs->plan->consts[operand[0]]));
		case IR_UNKNOWN:
			facts->nullable = true;
			return RANGE_EMPTY;
		case IR_CHOOSE:
			facts->nullable =
				cx->facts[operand[0]].nullable || cx->facts[operand[1]].nullable;
			return range_hull(cx->ranges[operand[0]], cx->ranges[operand[1]]);
		case IR_IS_NULL:
		case IR_IS_TRUE:
		case IR_AND:
		case IR_OR:
		case IR_NOT:
		case IR_LT:
		case IR_LE:
		case IR_EQ:
		case IR_STRING_EQ:
		case IR_STRING_LT:
		case IR_STRING_LIKE:
			return derive_truth(cx, expr, facts);
		case IR_STRING_BYTES:
		case IR_STRING_CHARACTERS:
			return (Range){0, MAX_VALUE_BYTES};
		case IR_STRING_HASH:
			return (Range){0, HASH_MAX};
		case IR_FLOAT_KEY:
			return RANGE_FLOAT_KEYS;
		case IR_FLOAT_TO_INT:
			facts->raises = true;
			return range_of_bits(64);
		default:
			break;
	}
	if (expr->type == IR_TYPE_INT)
		return has_empty_operand(cx, expr)
				   ? RANGE_EMPTY
				   : derive_arithmetic(cx, expr, &facts->raises);

	/* The ranges of other types are not tracked. */
	facts->raises = ir_ops[expr->op].fault != 0;
	return RANGE_EMPTY;
}

/*
 * Fills in "facts" and "ranges" for each of the plan's expressions; those that the
 * pipeline does not use get zeros.  Unless "exact", an argument is taken to be any
 * value of its size.
 */
void
facts_derive(const Inputs *inputs, bool exact, Facts *facts, Range *ranges)
{
	const IrPlan *plan = inputs->plan;
	Derivation	  cx = {inputs, exact, facts, ranges};
	bool		  needed[IR_MAX_EXPRS] = {false};

	ir_mark_pipeline(plan, inputs->pipeline, needed);

	for (IrRef ref = 0; ref < plan->counts.nexprs; ref++)
	{
		const IrExpr *expr = &plan->exprs[ref];
		Facts		 *own = &facts[ref];

		*own = (Facts){0};
		ranges[ref] = RANGE_EMPTY;
		if (!needed[ref])
			continue;
		for (int i = 0; i < ir_ops[expr->op].arity; i++)
		{
			own->nullable |= facts[expr->operand[i]].nullable;
			own->may_fault |= facts[expr->operand[i]].may_fault;
		}
		ranges[ref] = derive_operator(&cx, expr, own);
		if (own->bits == 0)
			own->bits = bits_needed(ranges[ref], 32);
		own->may_fault |= own->raises;
	}
}
