/*
 * loader.h
 *	  Reading pages for the engine, in the leader or in a parallel worker.
 */
#ifndef GPUQ6_LOADER_H
#define GPUQ6_LOADER_H

#include "utils/snapshot.h"

#include "common/ir.h"
#include "pg/connection.h"

/* Holds no pointers, so that it can be copied to workers. */
typedef struct LoadSpec
{
	EngineInfo engine;
	Offer	   offer;
	int		   ntables;
	int		   ncolumns;
	ColumnKey columns[FLEXIBLE_ARRAY_MEMBER]; /* of each table; then the tables' OIDs */
} LoadSpec;

static inline Size
gpuq6_load_spec_size(int ntables, int ncolumns)
{
	return offsetof(LoadSpec, columns) +
		   ntables * (ncolumns * sizeof(ColumnKey) + sizeof(Oid));
}

static inline Oid *
gpuq6_load_spec_relids(const LoadSpec *spec)
{
	return (Oid *) &spec->columns[(size_t) spec->ntables * spec->ncolumns];
}

extern bool gpuq6_load(const LoadSpec *spec, Snapshot snapshot, bool show_progress,
					   Error *err);

#endif /* GPUQ6_LOADER_H */
