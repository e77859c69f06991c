/*
 * scan.c
 *	  Running a query's kernel over batches.
 *
 * The tasks of one batch:
 *
 *	kernel's build --> start --> slice ... slice --> finish --> consumer
 *
 * A slice is one launch, merged into the query's result when it returns.  A GPU
 * gets the whole batch in one slice, and the cpu device one for each thread.
 */
#include "engine/scan.h"

#include <stdlib.h>

#include "common/clock.h"

/* The least work that is worth waking another thread for: about 50 us. */
#define MIN_SLICE_ROWS 100000

typedef struct Slice
{
	Task		 task;
	struct Scan *scan;
	Launch		 launch;
} Slice;

typedef struct Scan
{
	Query	  *query; /* alive until "consumer" has run */
	Task	  *consumer;
	Batch	  *batch;
	Kernel	  *kernel;
	KernelScan pieces; /* its selection is ours to release */
	Task	   start;
	Task	   finish;
	uint64_t   start_ns;
	QueryStats stats;
	uint32_t   nslices;
	Slice	   slices[];
} Scan;

static void
run_finish(Task *task)
{
	Scan *scan = container_of(task, Scan, finish);
	Task *consumer = scan->consumer;

	if (scan->start_ns != 0)
		scan->stats.kernel_ns = clock_ns() - scan->start_ns;
	query_add_stats(scan->query, &scan->stats);

	device.release(scan->pieces.selection);
	if (scan->kernel != NULL)
		kernel_release(scan->kernel);
	batch_release(scan->batch);
	free(scan);
	task_producer_done(consumer);
}

static void
run_slice(Task *task)
{
	Slice		*slice = container_of(task, Slice, task);
	Query		*query = slice->scan->query;
	KernelResult result;
	Error		 err;

	if (!query_is_running(query))
		;
	else if (device.run(&slice->launch, &result, &err))
		query_merge(query, &result);
	else
		query_fail(query, &err);
	task_producer_done(&slice->scan->finish);
}

static void
start_slices(Scan *scan, DeviceKernel *code)
{
	uint64_t count = scan->pieces.count;

	scan->start_ns = clock_ns();
	for (uint32_t i = 0; i < scan->nslices; i++)
	{
		Slice *slice = &scan->slices[i];

		slice->scan = scan;
		slice->launch = (Launch){.kernel = code,
								 .scan = scan->pieces,
								 .args = scan->query->request.args,
								 .plan = query_plan(scan->query)};
		slice->launch.scan.first = count * i / scan->nslices;
		slice->launch.scan.count =
			count * (i + 1) / scan->nslices - slice->launch.scan.first;

		task_init(&slice->task, run_slice);
		task_add_producer(&scan->finish);
		task_producer_done(&slice->task);
	}
}

static void
run_start(Task *task)
{
	Scan		 *scan = container_of(task, Scan, start);
	DeviceKernel *code;
	Error		  err;

	if (kernel_result(scan->kernel, &code, &scan->stats, &err))
		start_slices(scan, code);
	else
		query_fail(scan->query, &err);
	task_producer_done(&scan->finish);
}

/* Leaves out the pieces whose ranges show that no row passes. */
static bool
select_pieces(Scan *scan, Error *err)
{
	const Query *query = scan->query;
	const Batch *batch = scan->batch;
	uint32_t	*selection;
	bool		 ok;

	if (!batch_may_skip(batch, query->bounds, query->nbounds))
		return true;
	selection = malloc(batch->npieces * sizeof(uint32_t));
	if (selection == NULL)
		return error_no_memory(err);

	scan->pieces.count = batch_select(batch, query->bounds, query->nbounds, selection);
	scan->stats.segments_skipped = batch->npieces - scan->pieces.count;
	ok = scan->pieces.count == batch->npieces ||
		 (device_upload(selection, scan->pieces.count * sizeof(uint32_t),
						&scan->pieces.selection, err) &&
		  device.wait(err));
	free(selection);
	return ok;
}

static uint32_t
count_slices(const KernelScan *pieces)
{
	uint64_t nslices = pieces->count * pieces->max_rows / MIN_SLICE_ROWS;

	if (nslices > pieces->count)
		nslices = pieces->count;
	if (nslices > (uint64_t) device.cpu_threads)
		nslices = device.cpu_threads;
	return nslices > 0 ? nslices : 1;
}

static bool
scan_batch(Query *query, Batch *batch, Task *consumer, Error *err)
{
	Scan *scan = calloc(1, sizeof(Scan) + count_slices(&batch->scan) * sizeof(Slice));
	bool  ok;

	if (scan == NULL)
		return error_no_memory(err);
	scan->query = query;
	scan->consumer = consumer;
	task_add_producer(consumer);
	scan->batch = batch;
	ref_acquire(&batch->refs);
	scan->pieces = batch->scan;
	task_init(&scan->finish, run_finish);

	ok = select_pieces(scan, err);
	if (ok && scan->pieces.count * scan->pieces.max_rows > 0)
	{
		scan->kernel = kernel_acquire(&query->request.shape, batch->formats,
									  query->request.args, err);
		ok = scan->kernel != NULL;
	}
	if (scan->kernel == NULL)
	{
		task_producer_done(&scan->finish);
		return ok;
	}

	scan->nslices = count_slices(&scan->pieces);
	task_init(&scan->start, run_start);
	kernel_produces(scan->kernel, &scan->start);
	task_producer_done(&scan->start);
	return true;
}

/*
 * The caller is a producer of "consumer", which is the query's reply or one of
 * that's producers.
 */
void
scan_batches(Query *query, Batch *batches, Task *consumer)
{
	Error err;

	for (Batch *batch = batches; batch != NULL && query_is_running(query);
		 batch = batch->next)
	{
		if (!scan_batch(query, batch, consumer, &err))
			query_fail(query, &err);
	}
}

/* The same for pieces that are in no batch yet. */
void
scan_pieces(Query *query, Piece *pieces, uint32_t npieces, const ColumnSet *columns,
			Task *consumer)
{
	Batch *batches;
	Error  err;

	if (!ir_scans(query_plan(query)))
		return;
	if (batches_create(pieces, npieces, columns, &batches, &err))
		scan_batches(query, batches, consumer);
	else
		query_fail(query, &err);
	batches_release(batches);
}

/* Has the batches' kernels built, without waiting; true if they already are. */
bool
scan_prepare(Query *query, const Batch *batches)
{
	const Request *request = &query->request;
	bool		   built = true;
	Error		   err;

	for (const Batch *batch = batches; batch != NULL; batch = batch->next)
	{
		Kernel *kernel;

		if (kernels_are_busy() && !kernels_have_shape(&request->shape))
			return false;
		kernel = kernel_acquire(&request->shape, batch->formats, request->args, &err);
		if (kernel == NULL)
			return false;
		built &= kernel_is_built(kernel);
		kernel_release(kernel);
	}
	return built;
}
