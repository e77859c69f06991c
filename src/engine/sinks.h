/*
 * sinks.h
 *	  Giving a pass somewhere to put its rows, and adding those to the query.
 */
#ifndef GPUQ6_SINKS_H
#define GPUQ6_SINKS_H

#include "engine/pass.h"

extern void sink_fill(const Pass *pass, KernelJob job, uint64_t nrows);

#endif /* GPUQ6_SINKS_H */
