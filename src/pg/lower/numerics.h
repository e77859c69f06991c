/*
 * numerics.h
 *	  SQL's arithmetic on numeric, in terms of the IR.
 */
#ifndef GPUQ6_NUMERICS_H
#define GPUQ6_NUMERICS_H

#include "pg/lower/value.h"

typedef enum Rounding
{
	ROUND_NEAREST,
	ROUND_DOWN,
	ROUND_UP,
	ROUND_TO_ZERO
} Rounding;

extern Value gpuq6_numeric_arithmetic(Program *program, IrOp op, const Value *left,
									  const Value *right);
extern Value gpuq6_round_numeric(Program *program, const Value *value,
								 Rounding rounding, int digits);
extern Value gpuq6_round_quotient(Program *program, const Value *left,
								  const Value *right, Rounding rounding, int digits);

#endif /* GPUQ6_NUMERICS_H */
