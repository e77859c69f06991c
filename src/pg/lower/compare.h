/*
 * compare.h
 *	  SQL's comparisons, in terms of the IR.
 */
#ifndef GPUQ6_COMPARE_H
#define GPUQ6_COMPARE_H

#include "pg/lower/value.h"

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

extern IrRef gpuq6_compare(Program *program, Comparison comparison, const Value *left,
						   const Value *right, Oid collation);
extern bool	 gpuq6_equality_keys(Program *const programs[2], Value values[2],
								 IrRef refs[2]);
extern bool	 gpuq6_place_argument(const Value *value, const Value *argument,
								  Range *place);

#endif /* GPUQ6_COMPARE_H */
