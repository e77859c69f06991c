/*
 * expr.h
 *	  From PostgreSQL's expression trees to the IR.
 */
#ifndef GPUQ6_EXPR_H
#define GPUQ6_EXPR_H

#include "nodes/primnodes.h"

#include "pg/lower/value.h"

extern Value gpuq6_lower_expr(Program *program, Expr *expr);
extern IrRef gpuq6_lower_condition(Program *program, Expr *expr);
extern IrRef gpuq6_lower_presence(Program *program, Expr *expr);
extern Value gpuq6_refuse_construct(Program *program, const char *construct);

#endif /* GPUQ6_EXPR_H */
