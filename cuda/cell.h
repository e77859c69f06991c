/*
 * cell.h
 *	  Accumulator states, and how two of them merge.
 *
 * A thread accumulates in the narrowest type that its inputs allow, and then
 * widens that to a Cell.  Cells look the same whichever kernel made them, so
 * threads, blocks, launches and tasks all merge with the one function here.
 */
#ifndef GPUQ6_CELL_H
#define GPUQ6_CELL_H

#ifndef GPUQ6_KERNEL
#include "cuda/arith.h"
#endif

typedef enum CellKind
{
	CELL_SUM,		/* a 192-bit integer: carry * 2^128 + unsigned value */
	CELL_FLOAT_SUM, /* the key of a double */
	CELL_MIN,		/* a 128-bit integer */
	CELL_MAX,
	CELL_OR,		 /* the bits of 64-bit integers */
	CELL_FLOAT_PAIR, /* the keys of a rounded sum and of what rounding has lost */
	CELL_NKINDS
} CellKind;

ROW_FN Cell
cell_from_int(int128_t value)
{
	Cell cell = {wide_from(value), value < 0 ? -1 : 0};

	return cell;
}

ROW_FN Cell
cell_from_float(double value)
{
	return cell_from_int(float8_key(value));
}

ROW_FN double
cell_float(Cell cell)
{
	return float8_from_key((int64_t) cell.value.low);
}

ROW_FN Cell
cell_from_pair(double sum, double error)
{
	Cell cell = {{(uint64_t) float8_key(sum), (uint64_t) float8_key(error)}, 0};

	return cell;
}

ROW_FN double
cell_pair_error(Cell cell)
{
	return float8_from_key((int64_t) cell.value.high);
}

/* Exactly what rounding takes from a + b. */
ROW_FN double
sum_error(double a, double b)
{
	double of_b = (a + b) - a;

	return (a - ((a + b) - of_b)) + (b - of_b);
}

/* The state of no rows.  A float sum of only minus zeros is minus zero. */
ROW_FN Cell
cell_empty(CellKind kind)
{
	if (kind == CELL_FLOAT_SUM)
		return cell_from_float(-0.0);
	if (kind == CELL_MIN || kind == CELL_MAX)
		return cell_from_int(kind == CELL_MIN ? VALUE_MAX : -VALUE_MAX);
	return cell_from_int(0);
}

ROW_FN Cell
cell_merge(CellKind kind, Cell a, Cell b)
{
	int128_t x = wide_value(a.value);
	int128_t y = wide_value(b.value);

	if (kind == CELL_FLOAT_SUM)
		return cell_from_float(cell_float(a) + cell_float(b));
	if (kind == CELL_FLOAT_PAIR)
		return cell_from_pair(cell_float(a) + cell_float(b),
							  cell_pair_error(a) + cell_pair_error(b) +
								  sum_error(cell_float(a), cell_float(b)));
	if (kind == CELL_OR)
		return cell_from_int(x | y);
	if (kind == CELL_SUM)
	{
		uint128_t sum = (uint128_t) x + (uint128_t) y;
		Cell	  cell = {wide_from((int128_t) sum),
						  a.carry + b.carry + (sum < (uint128_t) x)};

		return cell;
	}
	return (x < y) == (kind == CELL_MIN) ? a : b;
}

#endif /* GPUQ6_CELL_H */
