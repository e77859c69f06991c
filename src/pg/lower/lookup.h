/*
 * lookup.h
 *	  Any built-in expression of one column, as a table of its results.
 */
#ifndef GPUQ6_LOOKUP_H
#define GPUQ6_LOOKUP_H

#include "nodes/primnodes.h"

#include "pg/lower/value.h"

extern const Node *gpuq6_lookup_column(const Program *program, Expr *expr);
extern Value	   gpuq6_lower_lookup(Program *program, Expr *expr, const Node *column,
									  uint32 max_values);

#endif /* GPUQ6_LOOKUP_H */
