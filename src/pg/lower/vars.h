/*
 * vars.h
 *	  The attributes of a query's relations, in whichever program needs them.
 */
#ifndef GPUQ6_VARS_H
#define GPUQ6_VARS_H

#include "nodes/primnodes.h"

#include "pg/lower/value.h"

extern Value  gpuq6_column_value(Program *program, Program *scanner,
								 const ColumnKey *key, Oid type);
extern Value  gpuq6_var_value(Program *program, const Var *var);
extern Value  gpuq6_var_as_codes(Program *program, const Var *var);
extern IrRef  gpuq6_var_presence(Program *program, const Var *var);
extern double gpuq6_var_distinct_values(const Program *program, const Var *var);

#endif /* GPUQ6_VARS_H */
