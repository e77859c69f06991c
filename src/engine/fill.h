/*
 * fill.h
 *	  Running a pass over a whole source, in parts.
 */
#ifndef GPUQ6_FILL_H
#define GPUQ6_FILL_H

#include "engine/pass.h"

extern void fill_start(const Pass *pass, const KernelJob *job, uint64_t nrows,
					   Task *consumer);

#endif /* GPUQ6_FILL_H */
