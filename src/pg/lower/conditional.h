/*
 * conditional.h
 *	  The expressions that choose among values.
 */
#ifndef GPUQ6_CONDITIONAL_H
#define GPUQ6_CONDITIONAL_H

#include "nodes/primnodes.h"

#include "pg/lower/value.h"

extern Value gpuq6_lower_case(Program *program, CaseExpr *expr);
extern Value gpuq6_lower_coalesce(Program *program, CoalesceExpr *expr);
extern Value gpuq6_lower_min_max(Program *program, MinMaxExpr *expr);
extern Value gpuq6_lower_null_if(Program *program, NullIfExpr *expr);
extern IrRef gpuq6_lower_distinct(Program *program, DistinctExpr *expr);

#endif /* GPUQ6_CONDITIONAL_H */
