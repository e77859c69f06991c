/*
 * compare.h
 *	  SQL's comparisons, in terms of the IR.
 */
#ifndef GPUQ6_COMPARE_H
#define GPUQ6_COMPARE_H

#include "pg/value.h"

/* Which orders of the two sides make the comparison true. */
typedef enum Comparison
{
	COMPARE_LT = 1,
	COMPARE_EQ = 2,
	COMPARE_GT = 4,
	COMPARE_LE = COMPARE_LT | COMPARE_EQ,
	COMPARE_GE = COMPARE_GT | COMPARE_EQ,
	COMPARE_NE = COMPARE_LT | COMPARE_GT
} Comparison;

extern IrRef gpuq6_compare_with_argument(Program *program, Comparison comparison,
										 const Value *value, const Value *argument);
extern IrRef gpuq6_compare_values(Program *program, Comparison comparison, Value left,
								  Value right);
extern Comparison gpuq6_commute(Comparison comparison);

#endif /* GPUQ6_COMPARE_H */
