/*
 * in_list.h
 *	  IN, ANY and ALL.
 */
#ifndef GPUQ6_IN_LIST_H
#define GPUQ6_IN_LIST_H

#include "nodes/primnodes.h"

#include "pg/lower/program.h"

extern IrRef gpuq6_lower_in_list(Program *program, ScalarArrayOpExpr *expr);

#endif /* GPUQ6_IN_LIST_H */
