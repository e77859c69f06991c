/*
 * relations.h
 *	  Lowering the scan of a relation, and its joins with its sides.
 */
#ifndef GPUQ6_RELATIONS_H
#define GPUQ6_RELATIONS_H

#include "pg/lower/program.h"

extern IrPipeline gpuq6_lower_relation(Program *program);

#endif /* GPUQ6_RELATIONS_H */
