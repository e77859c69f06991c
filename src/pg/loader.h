/*
 * loader.h
 *	  Reading pages for the engine, in the leader or in a parallel worker.
 */
#ifndef GPUQ6_LOADER_H
#define GPUQ6_LOADER_H

#include "utils/relcache.h"
#include "utils/snapshot.h"

#include "common/ir.h"
#include "pg/connection.h"

/* Holds no pointers, so that it can be copied to workers. */
typedef struct LoadSpec
{
	EngineInfo engine;
	Offer	   offer;
	Oid		   relid;
	int		   ncolumns;
	ColumnKey  columns[IR_MAX_COLUMNS];
} LoadSpec;

extern bool gpuq6_load(const LoadSpec *spec, Relation rel, Snapshot snapshot,
					   bool show_progress, Error *err);

#endif /* GPUQ6_LOADER_H */
