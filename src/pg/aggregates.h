/*
 * aggregates.h
 *	  SQL's aggregates: the cells that each needs, and its value from those.
 */
#ifndef GPUQ6_AGGREGATES_H
#define GPUQ6_AGGREGATES_H

#include "pg/plan.h"
#include "pg/program.h"

extern bool gpuq6_lower_query(Program *program, const Offload *offload);
extern bool gpuq6_finish_aggregates(const Program *program, const Cell *cells,
									Datum *values, bool *isnull);

#endif /* GPUQ6_AGGREGATES_H */
