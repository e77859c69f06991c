/*
 * bounds.c
 *	  What a filter demands of single columns, for skipping segments.
 *
 * Comparisons of a column with an argument are understood, combined by AND and
 * OR.  Anything else is taken to demand nothing, which is always safe.
 */
#include "engine/bounds.h"

static Range
comparison_range(const IrPlan *plan, const IrExpr *expr, const Wide *args, int column)
{
	const IrExpr *left = &plan->exprs[expr->operand[0]];
	const IrExpr *right = &plan->exprs[expr->operand[1]];
	bool		  is_upper = right->op == IR_ARG;
	const IrExpr *variable = is_upper ? left : right;
	const IrExpr *limit = is_upper ? right : left;
	Range		  range = RANGE_UNBOUNDED;
	int128_t	  value;

	if (variable->op != IR_COLUMN || variable->operand[0] != column ||
		limit->op != IR_ARG)
		return range;
	value = wide_value(args[limit->operand[0]]);
	if (is_upper || expr->op == IR_EQ)
		range.max = value - (expr->op == IR_LT);
	if (!is_upper || expr->op == IR_EQ)
		range.min = value + (expr->op == IR_LT);
	return range;
}

/* "ranges" receives, for each expression, where the column is if that is true. */
static void
derive_column(const IrPlan *plan, IrRef filter, const Wide *args, int column,
			  Range *ranges)
{
	for (IrRef ref = 0; ref <= filter; ref++)
	{
		const IrExpr *expr = &plan->exprs[ref];

		if (expr->op == IR_AND)
			ranges[ref] =
				range_common(ranges[expr->operand[0]], ranges[expr->operand[1]]);
		else if (expr->op == IR_OR)
			ranges[ref] =
				range_hull(ranges[expr->operand[0]], ranges[expr->operand[1]]);
		else if (expr->op == IR_IS_TRUE)
			ranges[ref] = ranges[expr->operand[0]];
		else if (expr->op == IR_LT || expr->op == IR_LE || expr->op == IR_EQ)
			ranges[ref] = comparison_range(plan, expr, args, column);
		else
			ranges[ref] = RANGE_UNBOUNDED;
	}
}

/* Fills in at most one bound for each column, and returns their number. */
int
bounds_derive(const IrPlan *plan, IrRef filter, const Wide *args, Bound *bounds)
{
	Range ranges[IR_MAX_EXPRS];
	int	  nbounds = 0;

	for (int column = 0; column < plan->counts.ncolumns; column++)
	{
		derive_column(plan, filter, args, column, ranges);
		if (ranges[filter].min > RANGE_UNBOUNDED.min ||
			ranges[filter].max < RANGE_UNBOUNDED.max)
			bounds[nbounds++] = (Bound){column, ranges[filter]};
	}
	return nbounds;
}
