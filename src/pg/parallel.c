/*
 * parallel.c
 *	  Loading with the help of parallel workers.
 *
 * The workers share nothing but the description of the load: each gets its tasks
 * from the engine, which also notices if one of them leaves a task undone.  They
 * run no expression, so the query need not be parallel-safe, and parallel mode
 * lasts only as long as the load.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/table.h"
#include "access/xact.h"
#include "executor/instrument.h"
#include "utils/snapmgr.h"

#include "pg/parallel.h"

#define KEY_SHARED_LOAD 1

typedef struct WorkerUsage
{
	BufferUsage buffers;
	WalUsage	wal;
} WorkerUsage;

typedef struct SharedLoad
{
	LoadSpec	spec;
	WorkerUsage usage[FLEXIBLE_ARRAY_MEMBER];
} SharedLoad;

extern PGDLLEXPORT void gpuq6_loader_main(dsm_segment *segment, shm_toc *toc);

void
gpuq6_loader_main(dsm_segment *segment, shm_toc *toc)
{
	SharedLoad	*shared = shm_toc_lookup(toc, KEY_SHARED_LOAD, false);
	WorkerUsage *usage = &shared->usage[ParallelWorkerNumber];
	Relation	 rel = table_open(shared->spec.relid, AccessShareLock);
	Error		 err;

	InstrStartParallelQuery();
	if (!gpuq6_exchange_begin(&shared->spec.engine, &err) ||
		!gpuq6_load(&shared->spec, rel, GetActiveSnapshot(), false, &err))
		ereport(DEBUG1, (errmsg_internal("gpuq6 loader stopped: %s", err.message)));
	gpuq6_exchange_end(false);
	InstrEndParallelQuery(&usage->buffers, &usage->wal);

	table_close(rel, AccessShareLock);
}

/* "nworkers" says how many to ask for, and then how many there were. */
bool
gpuq6_load_in_parallel(const LoadSpec *spec, Relation rel, Snapshot snapshot,
					   bool show_progress, int *nworkers, Error *err)
{
	Size size = offsetof(SharedLoad, usage) + *nworkers * sizeof(WorkerUsage);
	ParallelContext *context;
	SharedLoad		*shared;
	bool			 ok;

	/* Workers inherit the active snapshot. */
	PushActiveSnapshot(snapshot);
	EnterParallelMode();
	context = CreateParallelContext("gpuq6", "gpuq6_loader_main", *nworkers);
	shm_toc_estimate_chunk(&context->estimator, size);
	shm_toc_estimate_keys(&context->estimator, 1);
	InitializeParallelDSM(context);

	shared = memset(shm_toc_allocate(context->toc, size), 0, size);
	shared->spec = *spec;
	shm_toc_insert(context->toc, KEY_SHARED_LOAD, shared);
	LaunchParallelWorkers(context);
	*nworkers = context->nworkers_launched;

	/* After a failure, closing the connection is what makes the workers stop. */
	ok = gpuq6_load(spec, rel, snapshot, show_progress, err);
	if (!ok)
		gpuq6_exchange_end(false);

	WaitForParallelWorkersToFinish(context);
	for (int i = 0; i < *nworkers; i++)
		InstrAccumParallelQuery(&shared->usage[i].buffers, &shared->usage[i].wal);
	DestroyParallelContext(context);
	ExitParallelMode();
	PopActiveSnapshot();
	return ok;
}
