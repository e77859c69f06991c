/*
 * facts.c
 *	  What can be proved about each expression from the data's ranges.
 *
 * Interval arithmetic lets a kernel compute in 32 bits where that is exact, and
 * leave out tests for NULL and overflow that cannot succeed.  An expression's
 * range covers the rows where it is neither NULL nor faulted.
 */
#include "codegen/facts.h"

typedef struct Derivation
{
	const IrPlan	   *plan;
	const ColumnFormat *formats;
	const Wide		   *args;
	Range				ranges[IR_MAX_EXPRS];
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

static bool
range_within(Range inner, Range outer)
{
	return inner.min >= outer.min && inner.max <= outer.max;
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

/* A sum, difference or product has its extremes at the operands' corners. */
static Range
arithmetic_range(IrOp op, Range a, Range b, bool *raises)
{
	Range range = RANGE_EMPTY;

	for (int corner = 0; corner < 4; corner++)
	{
		int128_t x = corner & 1 ? a.max : a.min;
		int128_t y = corner & 2 ? b.max : b.min;

		if (op == IR_SUB)
			y = -y;
		if (op == IR_MUL ? op_mul_faults(x, y) : op_add_faults(x, y))
		{
			*raises = true;
			return RANGE_ALL;
		}
		range = range_hull(range, range_of_value(op == IR_MUL ? x * y : x + y));
	}
	return range;
}

/* Sets the facts that are the operator's own, and returns its range. */
static Range
derive_operator(const Derivation *cx, const IrExpr *expr, Facts *facts)
{
	const IrRef *operand = expr->operand;
	const Range *ranges = cx->ranges;

	switch ((IrOp) expr->op)
	{
		case IR_COLUMN:
			facts->nullable = cx->formats[operand[0]].summary.has_nulls;
			facts->raises = cx->formats[operand[0]].summary.has_unfit;
			return cx->formats[operand[0]].summary.range;
		case IR_ARG:
			return range_of_bits(bits_needed(
				range_of_value(wide_value(cx->args[operand[0]])), operand[1]));
		case IR_CONST:
			return range_of_value(wide_value(cx->plan->consts[operand[0]]));
		case IR_UNKNOWN:
			facts->nullable = true;
			return RANGE_EMPTY;
		case IR_WHEN:
			facts->nullable = true;
			return ranges[operand[0]];
		case IR_IS_NULL:
			/* Whether a stored value is NULL is known even if it has no code. */
			if (cx->plan->exprs[operand[0]].op == IR_COLUMN)
				facts->may_fault = false;
			/* fall through */
		case IR_IS_TRUE:
			facts->nullable = false;
			/* fall through */
		case IR_AND:
		case IR_OR:
		case IR_NOT:
		case IR_LT:
		case IR_LE:
		case IR_EQ:
			facts->bits = 1;
			return (Range){0, 1};
		case IR_ADD:
		case IR_SUB:
		case IR_MUL:
			return arithmetic_range(expr->op, ranges[operand[0]], ranges[operand[1]],
									&facts->raises);
		case IR_GREATER:
			return range_hull(ranges[operand[0]], ranges[operand[1]]);
		case IR_CHECK:
			facts->raises =
				!range_within(ranges[operand[0]],
							  (Range){ranges[operand[1]].max, ranges[operand[2]].min});
			return range_common(ranges[operand[0]], (Range){ranges[operand[1]].min,
															ranges[operand[2]].max});
		case IR_FLOAT_KEY:
			return range_of_bits(64);
		default:
			/* The ranges of floats are not tracked. */
			facts->raises = ir_ops[expr->op].fault != 0;
			return RANGE_EMPTY;
	}
}

/* Fills in one element of "facts" for each of the plan's expressions. */
void
facts_derive(const IrPlan *plan, const ColumnFormat *formats, const Wide *args,
			 Facts *facts)
{
	Derivation cx;

	cx.plan = plan;
	cx.formats = formats;
	cx.args = args;

	for (IrRef ref = 0; ref < plan->counts.nexprs; ref++)
	{
		const IrExpr *expr = &plan->exprs[ref];
		Facts		  own = {0};
		Range		  range;

		for (int i = 0; i < ir_ops[expr->op].arity; i++)
		{
			own.nullable |= facts[expr->operand[i]].nullable;
			own.may_fault |= facts[expr->operand[i]].may_fault;
		}
		range = derive_operator(&cx, expr, &own);
		cx.ranges[ref] = range_is_empty(range) ? range_of_value(0) : range;
		if (own.bits == 0)
			own.bits = bits_needed(cx.ranges[ref], 32);
		own.may_fault |= own.raises;
		facts[ref] = own;
	}
}
