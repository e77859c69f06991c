/*
 * scan.c
 *	  Running the pipelines that read tables over batches.
 *
 * The tasks of one pipeline and one batch:
 *
 *	kernel's build --> start --> (fill) --> finish --> consumer
 */
#include "engine/scan.h"

#include <stdlib.h>

#include "common/clock.h"
#include "engine/fill.h"

typedef struct Scan
{
	Query	  *query; /* alive until "consumer" has run */
	Task	  *consumer;
	Batch	  *batch;
	bool	   has_pass;
	KernelScan pieces; /* its selection is ours to release */
	Task	   start;
	Task	   finish;
	uint64_t   start_ns;
	QueryStats stats;
	Pass	   pass;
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
	if (scan->has_pass)
		pass_destroy(&scan->pass);
	batch_release(scan->batch);
	free(scan);
	task_producer_done(consumer);
}

static void
run_start(Task *task)
{
	Scan	*scan = container_of(task, Scan, start);
	uint64_t nrows = scan->pieces.count * scan->pieces.max_rows;
	Error	 err;

	if (!pass_load(&scan->pass, &scan->stats, &err))
		query_fail(scan->query, &err);
	scan->start_ns = clock_ns();
	fill_start(&scan->pass, &(KernelJob){.scan = scan->pieces},
			   op_lesser(uint64_t, nrows, scan->batch->nrows), &scan->finish);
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

static bool
scan_batch(Query *query, const IrPipeline *pipeline, Batch *batch, Task *consumer,
		   Error *err)
{
	Scan *scan = malloc(sizeof(Scan));
	bool  ok;

	if (scan == NULL)
		return error_no_memory(err);
	memset(scan, 0, offsetof(Scan, pass));
	scan->query = query;
	scan->consumer = consumer;
	task_add_producer(consumer);
	scan->batch = batch;
	ref_acquire(&batch->refs);
	scan->pieces = batch->scan;
	task_init(&scan->finish, run_finish);

	ok = select_pieces(scan, err);
	if (pipeline != query_plan(query)->pipelines)
		scan->stats.segments_skipped = 0;
	scan->has_pass = ok && scan->pieces.count * scan->pieces.max_rows > 0;
	if (scan->has_pass)
		ok = pass_init(&scan->pass, query, pipeline, batch->formats, err);
	if (!ok || !scan->has_pass)
	{
		task_producer_done(&scan->finish);
		return ok;
	}

	task_init(&scan->start, run_start);
	kernel_produces(scan->pass.kernel, &scan->start);
	task_producer_done(&scan->start);
	return true;
}

/* Whether the batch has a code that the plan's arrays have no element for. */
static bool
has_new_codes(const Query *query, const Batch *batch)
{
	for (int i = 0; i < batch->ncolumns; i++)
	{
		const ColumnProfile *profile = &query->request.profiles[i];

		if (profile->max_values > 0 && batch->held[i].max >= profile->nvalues)
			return true;
	}
	return false;
}

/*
 * The caller is a producer of "consumer", which is the query's conclusion or one of
 * that's producers.
 */
void
scan_batches(Query *query, Batch *batches, Task *consumer)
{
	const IrPlan *plan = query_plan(query);
	Error		  err;

	for (Batch *batch = batches; batch != NULL; batch = batch->next)
	{
		if (has_new_codes(query, batch))
			query_lack_codes(query);
		for (int i = 0; i < plan->counts.npipelines && query_is_scanning(query); i++)
		{
			if (ir_reads_tables(&plan->pipelines[i]) &&
				!scan_batch(query, &plan->pipelines[i], batch, consumer, &err))
				query_fail(query, &err);
		}
	}
}

/* The same for pieces that are in no batch yet. */
void
scan_pieces(Query *query, Piece *pieces, uint32_t npieces, Task *consumer)
{
	Batch *batches;
	Error  err;

	if (!ir_scans(query_plan(query)) || !query_is_scanning(query))
		return;
	if (batches_create(pieces, npieces, &batches, &err))
		scan_batches(query, batches, consumer);
	else
		query_fail(query, &err);
	batches_release(batches);
}

static bool
prepare_batch(Query *query, const IrPipeline *pipeline, const Batch *batch)
{
	Pass  pass;
	Error err;
	bool  built;

	if (kernels_are_busy() && !kernels_have_shape(&query->request.shape))
		return false;
	built = pass_init(&pass, query, pipeline, batch->formats, &err) &&
			kernel_is_built(pass.kernel);
	pass_destroy(&pass);
	return built;
}

/* Has the batches' kernels built, without waiting; true if they already are. */
bool
scan_prepare(Query *query, const Batch *batches)
{
	const IrPlan *plan = query_plan(query);
	bool		  built = true;

	for (const Batch *batch = batches; batch != NULL && !has_new_codes(query, batch);
		 batch = batch->next)
	{
		for (int i = 0; i < plan->counts.npipelines; i++)
			built &= !ir_reads_tables(&plan->pipelines[i]) ||
					 prepare_batch(query, &plan->pipelines[i], batch);
	}
	return built;
}
