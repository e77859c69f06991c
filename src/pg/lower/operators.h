/*
 * operators.h
 *	  SQL's arithmetic and casts, in terms of the IR.
 */
#ifndef GPUQ6_OPERATORS_H
#define GPUQ6_OPERATORS_H

#include "pg/lower/value.h"

extern bool	 gpuq6_lower_arithmetic(Program *program, IrOp op, const Value *left,
									const Value *right, const TypeInfo *type,
									Value *result);
extern Value gpuq6_lower_negation(Program *program, const Value *value);
extern Value gpuq6_lower_abs(Program *program, const Value *value);
extern bool	 gpuq6_lower_cast(Program *program, Value *value, const TypeInfo *type);

#endif /* GPUQ6_OPERATORS_H */
