/*
 * query.h
 *	  Lowering a whole query into pipelines.
 */
#ifndef GPUQ6_LOWER_QUERY_H
#define GPUQ6_LOWER_QUERY_H

#include "pg/lower/program.h"

extern Program *gpuq6_program_for(const Offload *offload, Source *sources,
								  NullableDatum *arguments);
extern bool		gpuq6_lower_query(Program *program, const Offload *offload);

extern void gpuq6_lower_subquery(Program *program, const Offload *offload);
extern int	gpuq6_unscannable_rel(const Program *program);

/* In ranking.c. */
extern void gpuq6_lower_ranking(Program *program, const Offload *offload);

#endif /* GPUQ6_LOWER_QUERY_H */
