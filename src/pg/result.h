/*
 * result.h
 *	  From the engine's cells and groups to tuples.
 */
#ifndef GPUQ6_RESULT_H
#define GPUQ6_RESULT_H

#include "pg/connection.h"
#include "pg/lower/output.h"
#include "pg/rows.h"

extern bool gpuq6_finish_outputs(const Program *program, const ResultGroup *group,
								 int first, int end, NullableDatum *values, Error *err);
extern bool gpuq6_store_result(const Program *program, const QueryStats *stats,
							   Reply *reply, TupleDesc desc, Rows *rows, Error *err);

#endif /* GPUQ6_RESULT_H */
