/*
 * statistics.c
 *	  The aggregates of second moments: variance, covariance and regression.
 *
 * Of integers and numerics the sums are exact, and are finished as in numeric.c.
 *
 * For floats PostgreSQL updates a mean as it goes, which threads cannot share.
 * Plain sums of squares would cancel.  So these sums keep what rounding loses,
 * which gives them about twice the digits, and are finished as such pairs of
 * doubles.
 */
#include "postgres.h"

#include <math.h>

#include "utils/fmgrprotos.h"
#include "utils/numeric.h"

#include "pg/decimal.h"
#include "pg/lower/statistics.h"

/* If the spread is a smaller part of the squares than this, too few digits are left. */
#define MIN_RELATIVE_SPREAD 1e-18

/* More than the digits before the point of any square root here. */
#define ROOT_DIGITS 60

/* Of numerics. */
enum
{
	SUM_CELL = COUNT_CELL + 1,
	SQUARES_CELL,
	DISPLAY_SCALE_CELL
};

/* Of floats, for each variable; then two for the products of both. */
enum
{
	TOTAL,
	SQUARES,
	SQUARE_ERRORS,
	LEAST,
	GREATEST,
	VARIABLE_CELLS
};

#define VARIABLE_CELL(variable, cell) \
	(COUNT_CELL + 1 + (variable) *VARIABLE_CELLS + (cell))
#define PRODUCTS_CELL VARIABLE_CELL(2, 0)

StaticAssertDecl(PRODUCTS_CELL + 2 <= MAX_OUTPUT_CELLS,
				 "an output must have room for the cells");

typedef struct Pair
{
	double rounded;
	double error;
} Pair;

typedef struct Variable
{
	Pair   total;
	double spread; /* the sum of squared distances from the mean */
} Variable;

static bool
is_of_sample(Statistic statistic)
{
	return statistic == VAR_SAMP || statistic == STDDEV_SAMP || statistic == COVAR_SAMP;
}

static Datum
multiply(Datum a, Datum b)
{
	return DirectFunctionCall2(numeric_mul, a, b);
}

/*
 * At the scale of the square.  With twice the digits, rounding a second time is
 * harmless.
 */
static Datum
square_root(Datum square)
{
	int	  scale = gpuq6_display_scale(square);
	Datum padded = DirectFunctionCall2(numeric_round, square,
									   Int32GetDatum(2 * scale + ROOT_DIGITS));

	return DirectFunctionCall2(numeric_round, DirectFunctionCall1(numeric_sqrt, padded),
							   Int32GetDatum(scale));
}

static bool
finish_numeric(const Output *output, const ResultGroup *group, NullableDatum *result)
{
	int64 count = gpuq6_group_count(output, group);
	int64 freedom = count - is_of_sample(output->variety);
	Datum n = NumericGetDatum(int64_to_numeric(count));
	Datum zero = NumericGetDatum(int64_to_numeric(0));
	int	  display_scale;
	Datum sum;
	Datum squares;

	result->isnull = freedom <= 0;
	if (result->isnull)
		return true;
	display_scale = gpuq6_group_display_scale(output, group, DISPLAY_SCALE_CELL);
	sum = gpuq6_scaled_numeric(group->cells[output->cells[SUM_CELL]],
							   output->input.scale, display_scale);
	squares = gpuq6_scaled_numeric(group->cells[output->cells[SQUARES_CELL]],
								   2 * output->input.scale, 2 * display_scale);
	squares =
		DirectFunctionCall2(numeric_sub, multiply(n, squares), multiply(sum, sum));

	result->value = zero;
	if (DatumGetBool(DirectFunctionCall2(numeric_le, squares, zero)))
		return true;
	result->value = DirectFunctionCall2(
		numeric_div, squares, multiply(n, NumericGetDatum(int64_to_numeric(freedom))));
	if (output->variety == STDDEV_POP || output->variety == STDDEV_SAMP)
		result->value = square_root(result->value);
	return true;
}

static Pair
pair_value(const ResultGroup *group, int cell, double more_error)
{
	double sum = cell_float(group->cells[cell]);
	double error = cell_pair_error(group->cells[cell]) + more_error;

	return (Pair){sum + error, sum_error(sum, error)};
}

static Pair
products_value(const Output *output, const ResultGroup *group, int number)
{
	return pair_value(group, output->cells[number],
					  cell_float(group->cells[output->cells[number + 1]]));
}

static Pair
pair_product(Pair a, Pair b)
{
	double product = a.rounded * b.rounded;

	return (Pair){product, fma(a.rounded, b.rounded, -product) + a.rounded * b.error +
							   a.error * b.rounded};
}

/* The sum of the products of two variables' distances from their means. */
static double
central_moment(Pair products, Pair x_total, Pair y_total, int64 count)
{
	Pair whole = pair_product(products, (Pair){(double) count});
	Pair of_means = pair_product(x_total, y_total);

	return ((whole.rounded - of_means.rounded) + (whole.error - of_means.error)) /
		   (double) count;
}

/* False if a value is not finite, or the spread cannot be told. */
static bool
read_variable(const Output *output, const ResultGroup *group, int number,
			  Variable *variable)
{
	double least =
		cell_float(group->cells[output->cells[VARIABLE_CELL(number, LEAST)]]);
	double greatest =
		cell_float(group->cells[output->cells[VARIABLE_CELL(number, GREATEST)]]);
	Pair squares = products_value(output, group, VARIABLE_CELL(number, SQUARES));

	variable->total = pair_value(group, output->cells[VARIABLE_CELL(number, TOTAL)], 0);
	variable->spread = least == greatest
						   ? 0
						   : central_moment(squares, variable->total, variable->total,
											gpuq6_group_count(output, group));
	return isfinite(least) && isfinite(greatest) &&
		   (least == greatest ||
			variable->spread >
				Max(MIN_RELATIVE_SPREAD * squares.rounded, 1 / FLOAT_SQUARE_LIMIT));
}

/* As the final functions in float.c; NaN stands for NULL. */
static double
statistic_value(Statistic statistic, double n, const Variable *y, const Variable *x,
				double sxy)
{
	double sxx = x->spread;
	double syy = y->spread;

	switch (statistic)
	{
		case VAR_POP:
		case VAR_SAMP:
			return syy / (n - is_of_sample(statistic));
		case STDDEV_POP:
		case STDDEV_SAMP:
			return sqrt(syy / (n - is_of_sample(statistic)));
		case COVAR_POP:
		case COVAR_SAMP:
			return sxy / (n - is_of_sample(statistic));
		case CORR:
			return sxx == 0 || syy == 0 ? NAN : sxy / sqrt(sxx * syy);
		case REGR_AVGX:
			return x->total.rounded / n;
		case REGR_AVGY:
			return y->total.rounded / n;
		case REGR_SXX:
			return sxx;
		case REGR_SYY:
			return syy;
		case REGR_SXY:
			return sxy;
		case REGR_R2:
			return sxx == 0 ? NAN : syy == 0 ? 1 : sxy * sxy / (sxx * syy);
		case REGR_SLOPE:
			return sxx == 0 ? NAN : sxy / sxx;
		case REGR_INTERCEPT:
			return sxx == 0 ? NAN
							: (y->total.rounded - x->total.rounded * sxy / sxx) / n;
	}
	pg_unreachable();
}

static bool
finish_float(const Output *output, const ResultGroup *group, NullableDatum *result)
{
	int64	 count = gpuq6_group_count(output, group);
	Variable y;
	Variable x = {.spread = 0};
	double	 sxy = 0;
	double	 value;

	result->isnull = count <= is_of_sample(output->variety);
	if (result->isnull)
		return true;
	if (!read_variable(output, group, 0, &y) ||
		(output->cells[PRODUCTS_CELL] != NO_CELL &&
		 !read_variable(output, group, 1, &x)) ||
		isinf(x.spread * y.spread))
		return false;
	if (x.spread != 0 && y.spread != 0)
		sxy = central_moment(products_value(output, group, PRODUCTS_CELL), x.total,
							 y.total, count);

	value = statistic_value(output->variety, (double) count, &y, &x, sxy);
	*result = (NullableDatum){Float8GetDatum(value), isnan(value)};
	return true;
}

static void
add_products(Aggregation *aggregation, int number, IrRef a, IrRef b)
{
	gpuq6_add_cell(aggregation, number, CELL_FLOAT_PAIR,
				   gpuq6_ir(aggregation->program, IR_FLOAT_PRODUCT, a, b));
	gpuq6_add_cell(aggregation, number + 1, CELL_FLOAT_SUM,
				   gpuq6_ir(aggregation->program, IR_FLOAT_PRODUCT_ERROR, a, b));
}

static void
lower_floats(Aggregation *aggregation)
{
	Program *program = aggregation->program;

	for (int i = 0; i < aggregation->ninputs; i++)
	{
		IrRef ref = aggregation->inputs[i].ref;
		IrRef key = gpuq6_ir_unary(program, IR_FLOAT_KEY, ref);

		gpuq6_add_cell(aggregation, VARIABLE_CELL(i, TOTAL), CELL_FLOAT_PAIR,
					   gpuq6_ir(program, IR_FLOAT_CHECK, ref,
								gpuq6_ir_float(program, FLOAT_SQUARE_LIMIT)));
		add_products(aggregation, VARIABLE_CELL(i, SQUARES), ref, ref);
		gpuq6_add_cell(aggregation, VARIABLE_CELL(i, LEAST), CELL_MIN, key);
		gpuq6_add_cell(aggregation, VARIABLE_CELL(i, GREATEST), CELL_MAX, key);
	}
	if (aggregation->ninputs == 2)
		add_products(aggregation, PRODUCTS_CELL, aggregation->inputs[0].ref,
					 aggregation->inputs[1].ref);
}

bool
gpuq6_lower_statistic(Aggregation *aggregation)
{
	IrRef ref = aggregation->inputs[0].ref;

	if (aggregation->output->type->class == CLASS_FLOAT)
	{
		aggregation->output->finish = finish_float;
		lower_floats(aggregation);
		return true;
	}
	aggregation->output->finish = finish_numeric;
	gpuq6_add_cell(aggregation, SUM_CELL, CELL_SUM, ref);
	gpuq6_add_cell(aggregation, SQUARES_CELL, CELL_SUM,
				   gpuq6_ir(aggregation->program, IR_MUL, ref, ref));
	gpuq6_add_display_scale(aggregation, DISPLAY_SCALE_CELL);
	return true;
}
