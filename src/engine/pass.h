/*
 * pass.h
 *	  One pipeline's kernel, made ready for one source.
 */
#ifndef GPUQ6_PASS_H
#define GPUQ6_PASS_H

#include "engine/query.h"

/* Constant once it has its code, so that its launches may run side by side. */
typedef struct Pass
{
	Query			 *query;
	const IrPipeline *pipeline;
	Kernel			 *kernel;
	DeviceKernel	 *code;
	Mirror			 *mirrors[IR_MAX_ARRAYS];
	Wide			  args[KERNEL_ARGS_BYTES / sizeof(Wide)];

	/* Unless the sink is a result without keys. */
	bool		has_layout;
	GroupLayout layout;
	Domain		domain;
} Pass;

extern bool		pass_init(Pass *pass, Query *query, const IrPipeline *pipeline,
						  const ColumnFormat *columns, Error *err);
extern bool		pass_load(Pass *pass, QueryStats *stats, Error *err);
extern uint64_t pass_most_rows(const Pass *pass, uint64_t nrows);
extern uint64_t pass_work(const Pass *pass, uint64_t nrows);
extern bool		pass_launch(const Pass *pass, KernelJob *job, KernelResult *result,
							uint64_t *nsteps, Error *err);
extern void		pass_destroy(Pass *pass);

#endif /* GPUQ6_PASS_H */
