/*
 * accumulate.h
 *	  The accumulators that each thread keeps for a pipeline without keys.
 *
 * An accumulator is named after its kind and its input's type, and has a type
 * NAME_state and three functions: NAME_empty(), NAME_step(state, input, counts) and
 * NAME_cell(state).  A sum is kept in the next wider type, which a thread does not
 * see enough rows to overflow.
 */
#ifndef GPUQ6_ACCUMULATE_H
#define GPUQ6_ACCUMULATE_H

#ifndef GPUQ6_KERNEL
#include "cuda/cell.h"
#endif

#define SUM(name, Input, State, empty, add, to_cell) \
	typedef State name##_state; \
	ROW_FN State  name##_empty(void) \
	{ \
		return empty; \
	} \
	ROW_FN State name##_step(State state, Input input, bool counts) \
	{ \
		return add; \
	} \
	ROW_FN Cell name##_cell(State state) \
	{ \
		return to_cell(state); \
	}

/* "worst" means nothing to a launch with wider types, hence "seen". */
#define EXTREME(name, Input, kind, worst, beats) \
	typedef struct \
	{ \
		Input	 best; \
		uint32_t seen; \
	} name##_state; \
	ROW_FN name##_state name##_empty(void) \
	{ \
		name##_state state = {worst, 0}; \
		return state; \
	} \
	ROW_FN name##_state name##_step(name##_state state, Input input, bool counts) \
	{ \
		Input candidate = counts ? input : (worst); \
		state.best = candidate beats state.best ? candidate : state.best; \
		state.seen |= counts; \
		return state; \
	} \
	ROW_FN Cell name##_cell(name##_state state) \
	{ \
		return state.seen ? cell_from_int(state.best) : cell_empty(kind); \
	}

/* clang-format off */
SUM(sum_bool, bool, uint32_t, 0, state + (counts & input), cell_from_int)
SUM(sum_int32_t, int32_t, int64_t, 0, state + (counts ? input : 0), cell_from_int)
SUM(sum_int64_t, int64_t, int128_t, 0, state + (counts ? input : 0), cell_from_int)
SUM(sum_int128_t, int128_t, Cell, cell_empty(CELL_SUM),
	cell_merge(CELL_SUM, state, cell_from_int(counts ? input : 0)), (Cell))
SUM(float_sum_double, double, double, -0.0, state + (counts ? input : -0.0),
	cell_from_float)

SUM(float_pair_double, double, Cell, cell_empty(CELL_FLOAT_PAIR),
	cell_merge(CELL_FLOAT_PAIR, state, cell_from_pair(counts ? input : 0, 0)), (Cell))
SUM(or_bool, bool, bool, false, state | (counts & input), cell_from_int)
SUM(or_int32_t, int32_t, int32_t, 0, state | (counts ? input : 0), cell_from_int)
SUM(or_int64_t, int64_t, int64_t, 0, state | (counts ? input : 0), cell_from_int)

EXTREME(min_bool, bool, CELL_MIN, true, <)
EXTREME(max_bool, bool, CELL_MAX, false, >)
EXTREME(min_int32_t, int32_t, CELL_MIN, 0x7fffffff, <)
EXTREME(max_int32_t, int32_t, CELL_MAX, -0x7fffffff - 1, >)
EXTREME(min_int64_t, int64_t, CELL_MIN, 0x7fffffffffffffffLL, <)
EXTREME(max_int64_t, int64_t, CELL_MAX, -0x7fffffffffffffffLL - 1, >)
EXTREME(min_int128_t, int128_t, CELL_MIN, VALUE_MAX, <)
EXTREME(max_int128_t, int128_t, CELL_MAX, -VALUE_MAX, >)
/* clang-format on */

#endif /* GPUQ6_ACCUMULATE_H */
