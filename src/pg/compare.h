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
	CMP_LT = 1,
	CMP_EQ = 2,
	CMP_GT = 4,
	CMP_LE = CMP_LT | CMP_EQ,
	CMP_GE = CMP_GT | CMP_EQ,
	CMP_NE = CMP_LT | CMP_GT
} Comparison;

extern IrRef gpuq6_compare_with_argument(Program *program, Comparison comparison,
										 const Value *value, const Value *argument);
extern IrRef gpuq6_compare_values(Program *program, Comparison comparison, Value left,
								  Value right);
extern Comparison gpuq6_commute(Comparison comparison);

#endif /* GPUQ6_COMPARE_H */
