/*
 * lower.h
 *	  From PostgreSQL's expression trees to the IR.
 */
#ifndef GPUQ6_LOWER_H
#define GPUQ6_LOWER_H

#include "nodes/primnodes.h"

#include "pg/value.h"

extern Value gpuq6_lower_expr(Program *program, Expr *expr);
extern IrRef gpuq6_lower_condition(Program *program, Expr *expr);
extern void	 gpuq6_lower_quals(Program *program, List *quals, List *promotable);

#endif /* GPUQ6_LOWER_H */
