/*
 * parallel.c
 *	  Loading with the help of parallel workers.
 *
 * The workers share nothing but the description of the load: each gets its tasks
 * from the engine, which also notices if one of them leaves a task undone.  They
 * run no function of a user's, so the query need not be parallel-safe, and parallel mode
 * lasts only as long as the load.
 */
#include "postgres.h"

#include "access/parallel.h"

#include "access/xact.h"
#include "executor/instrument.h"
#include "utils/snapmgr.h"

#include "pg/parallel.h"

#define KEY_SPEC 1
#define KEY_USAGE 2

typedef struct WorkerUsage
{
	BufferUsage buffers;
	WalUsage	wal;
} WorkerUsage;

extern PGDLLEXPORT void gpuq6_loader_main(dsm_segment *segment, shm_toc *toc);

void
gpuq6_loader_main(dsm_segment *segment, shm_toc *toc)
{
	const LoadSpec *spec = shm_toc_lookup(toc, KEY_SPEC, false);
	WorkerUsage	   *usage =
		(WorkerUsage *) shm_toc_lookup(toc, KEY_USAGE, false) + ParallelWorkerNumber;
	Error err;

	InstrStartParallelQuery();
	if (!gpuq6_exchange_begin(&spec->engine, &err) ||
		!gpuq6_load(spec, GetActiveSnapshot(), false, &err))
		ereport(DEBUG1, (errmsg_internal("gpuq6 loader stopped: %s", err.message)));
	gpuq6_exchange_end(false);
	InstrEndParallelQuery(&usage->buffers, &usage->wal);
}

/* "nworkers" says how many to ask for, and then how many there were. */
bool
gpuq6_load_in_parallel(const LoadSpec *spec, Snapshot snapshot, bool show_progress,
					   int *nworkers, Error *err)
{
	Size			 spec_bytes = spec->size_bytes;
	Size			 usage_bytes = *nworkers * sizeof(WorkerUsage);
	ParallelContext *context;
	WorkerUsage		*usage;
	bool			 ok;

	/* Workers inherit the active snapshot. */
	PushActiveSnapshot(snapshot);
	EnterParallelMode();
	context = CreateParallelContext("gpuq6", "gpuq6_loader_main", *nworkers);
	shm_toc_estimate_chunk(&context->estimator, spec_bytes);
	shm_toc_estimate_chunk(&context->estimator, usage_bytes);
	shm_toc_estimate_keys(&context->estimator, 2);
	InitializeParallelDSM(context);

	shm_toc_insert(
		context->toc, KEY_SPEC,
		memcpy(shm_toc_allocate(context->toc, spec_bytes), spec, spec_bytes));
	usage = memset(shm_toc_allocate(context->toc, usage_bytes), 0, usage_bytes);
	shm_toc_insert(context->toc, KEY_USAGE, usage);
	LaunchParallelWorkers(context);
	*nworkers = context->nworkers_launched;

	/* After a failure, closing the connection is what makes the workers stop. */
	ok = gpuq6_load(spec, snapshot, show_progress, err);
	if (!ok)
		gpuq6_exchange_end(false);

	WaitForParallelWorkersToFinish(context);
	for (int i = 0; i < *nworkers; i++)
		InstrAccumParallelQuery(&usage[i].buffers, &usage[i].wal);
	DestroyParallelContext(context);
	ExitParallelMode();
	PopActiveSnapshot();
	return ok;
}
