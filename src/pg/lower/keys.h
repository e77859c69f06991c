/*
 * keys.h
 *	  Grouping by a value, and giving it back.
 */
#ifndef GPUQ6_KEYS_H
#define GPUQ6_KEYS_H

#include "nodes/primnodes.h"

#include "pg/lower/value.h"

extern IrRef gpuq6_equality_ref(Program *program, const Value *value, Oid equality,
								Oid collation);
extern IrKey gpuq6_lower_key(Program *program, int number, Expr *expr, Oid equality);

#endif /* GPUQ6_KEYS_H */
