/*
 * loader.h
 *	  Reading pages for the engine, in the leader or in a parallel worker.
 */
#ifndef GPUQ6_LOADER_H
#define GPUQ6_LOADER_H

#include "utils/snapshot.h"

#include "common/ir.h"
#include "pg/connection.h"

/*
 * Holds no pointers, so that it can be copied to workers.  After the columns of each
 * table come the tables' OIDs, and then the derivations as a string.
 */
typedef struct LoadSpec
{
	Size	   size_bytes;
	EngineInfo engine;
	Offer	   offer;
	int		   ntables;
	int		   ncolumns;
	ColumnKey  columns[FLEXIBLE_ARRAY_MEMBER];
} LoadSpec;

static inline Size
gpuq6_load_spec_size(int ntables, int ncolumns, const char *derivations)
{
	return offsetof(LoadSpec, columns) +
		   ntables * (ncolumns * sizeof(ColumnKey) + sizeof(Oid)) +
		   strlen(derivations) + 1;
}

static inline Oid *
gpuq6_load_spec_relids(const LoadSpec *spec)
{
	return (Oid *) &spec->columns[(size_t) spec->ntables * spec->ncolumns];
}

static inline char *
gpuq6_load_spec_derivations(const LoadSpec *spec)
{
	return (char *) &gpuq6_load_spec_relids(spec)[spec->ntables];
}

extern bool gpuq6_load(const LoadSpec *spec, Snapshot snapshot, bool show_progress,
					   Error *err);

#endif /* GPUQ6_LOADER_H */
