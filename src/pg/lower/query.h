/*
 * query.h
 *	  Lowering a whole query into pipelines.
 */
#ifndef GPUQ6_LOWER_QUERY_H
#define GPUQ6_LOWER_QUERY_H

#include "pg/lower/program.h"
#include "pg/plan.h"

extern Program *gpuq6_program_for(const Offload *offload, Source *source,
								  NullableDatum *arguments);
extern bool		gpuq6_lower_query(Program *program, const Offload *offload);

/* In ranking.c. */
extern void gpuq6_lower_ranking(Program *program, const Offload *offload);

#endif /* GPUQ6_LOWER_QUERY_H */
