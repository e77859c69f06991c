/*
 * result.h
 *	  From the engine's cells and groups to tuples.
 */
#ifndef GPUQ6_RESULT_H
#define GPUQ6_RESULT_H

#include "utils/tuplestore.h"

#include "pg/connection.h"
#include "pg/lower/program.h"

extern bool gpuq6_store_result(const Program *program, const QueryStats *stats,
							   Reply *reply, TupleDesc desc, Tuplestorestate *store,
							   Error *err);

#endif /* GPUQ6_RESULT_H */
