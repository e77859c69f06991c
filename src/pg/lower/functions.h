/*
 * functions.h
 *	  The built-in functions and operators that the device computes itself.
 */
#ifndef GPUQ6_FUNCTIONS_H
#define GPUQ6_FUNCTIONS_H

#include "nodes/primnodes.h"

#include "pg/lower/compare.h"

extern Value	  gpuq6_lower_function(Program *program, FuncExpr *expr);
extern Value	  gpuq6_lower_operator(Program *program, OpExpr *expr);
extern Value	  gpuq6_lower_operand(Program *program, Expr *expr);
extern Comparison gpuq6_comparison_of(Oid opno);

#endif /* GPUQ6_FUNCTIONS_H */
