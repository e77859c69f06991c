/*
 * parallel.h
 *	  Loading with the help of parallel workers.
 */
#ifndef GPUQ6_PARALLEL_H
#define GPUQ6_PARALLEL_H

#include "pg/loader.h"

extern bool gpuq6_load_in_parallel(const LoadSpec *spec, Snapshot snapshot,
								   bool show_progress, int *nworkers, Error *err);

#endif /* GPUQ6_PARALLEL_H */
