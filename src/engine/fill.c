/*
 * fill.c
 *	  Running a pass over a whole source, in parts.
 *
 *	open the sink --> part ... part --> close it --> consumer
 *	      ^-------------- too small --------+
 *
 * A part is one launch, and all go into the same sink.  On the cpu device they run side
 * by side.  A GPU takes them one at a time, and has several only so that other queries
 * get their turn, and a cancelled one stops.
 */
#include "engine/fill.h"

#include <stdlib.h>

#include "engine/sinks.h"
#include "runtime/loop.h"

/* In rows of a plain scan.  The least is worth a wake-up; the others take 1 to 5 ms. */
#define MIN_CPU_PART (1 << 17)
#define MAX_CPU_PART (1 << 21)
#define GPU_PART (1 << 30)

/* So that lanes end at about the same time. */
#define PARTS_PER_LANE 8

/* A row that goes into a table takes as long as so many in a scan. */
#define GROUPED_ROW_WEIGHT 4

/* A lane's cache; see cuda/sink_groups_cpu.h. */
#define MAX_DIRECT_CACHE_BYTES (4 << 20)
#define MIN_TAGGED_PLACES 1024
#define MAX_TAGGED_PLACES 16384
#define ROWS_PER_TAGGED_PLACE 64

typedef struct Fill
{
	Sink			 sink;
	KernelJob		 job; /* of all parts */
	LoopBody		 loop;
	uint64_t		 nslices; /* parts that share the rows of the same pieces */
	_Atomic uint64_t nsteps;
	Task			 close;
	Task			*consumer;
	Block			 caches[]; /* for each lane */
} Fill;

static uint64_t
parts_wanted(const Pass *pass, uint64_t nrows)
{
	uint64_t work =
		pass_work(pass, nrows) * (pass->has_layout ? GROUPED_ROW_WEIGHT : 1);
	uint64_t each = GPU_PART;

	if (device.cpu_threads > 0)
	{
		each = op_lesser(uint64_t, work / PARTS_PER_LANE / device.cpu_threads,
						 MAX_CPU_PART);
		each = op_greater(uint64_t, each, MIN_CPU_PART);
	}
	return op_greater(uint64_t, (work + each / 2) / each, 1);
}

/* Of the source, or of its longest piece. */
static uint64_t
count_rows(const KernelJob *job)
{
	return job->scan.max_rows + job->source.nslots;
}

/* A place for each slot if the kernel counts on that, or if it has the rows to pay. */
static uint32_t
count_cache_places(const Fill *fill)
{
	const GroupLayout *layout = &fill->sink.pass->layout;
	uint64_t		   nslots = fill->job.groups.nslots;
	uint64_t		   nrows = fill->sink.nscanned / fill->loop.nlanes;
	uint32_t		   ntagged = MIN_TAGGED_PLACES;

	if (layout_has_few_groups(layout) ||
		(nslots * layout->cell_words * sizeof(uint64_t) <= MAX_DIRECT_CACHE_BYTES &&
		 nslots <= nrows))
		return nslots;
	while (ntagged < MAX_TAGGED_PLACES && ntagged < nrows / ROWS_PER_TAGGED_PLACE &&
		   LANE_CACHE_BYTES(2 * ntagged, layout->cell_words) <= MAX_DIRECT_CACHE_BYTES)
		ntagged *= 2;
	return op_lesser(uint32_t, nslots, ntagged);
}

static bool
give_cache(Fill *fill, int lane, KernelJob *job, Error *err)
{
	const Pass *pass = fill->sink.pass;
	Block	   *cache = &fill->caches[lane];
	size_t		size_bytes = LANE_CACHE_BYTES(job->ncached, pass->layout.cell_words);

	if (job->ncached > 0 && cache->addr == 0 &&
		!(block_allocate(pass->query->account, size_bytes, cache, err) &&
		  device.clear(cache->addr, size_bytes, err)))
		return false;
	job->cache = cache->addr;
	return true;
}

static void
launch(Fill *fill, int lane, KernelJob *job)
{
	const Pass	*pass = fill->sink.pass;
	KernelResult result;
	uint64_t	 nsteps;
	Error		 err;

	if (!query_is_scanning(pass->query))
		return;
	if (!give_cache(fill, lane, job, &err) ||
		!pass_launch(pass, job, pass->has_layout ? NULL : &result, &nsteps, &err))
		query_fail(pass->query, &err);
	else if (pass->has_layout &&
			 atomic_fetch_add(&fill->nsteps, nsteps) + nsteps > MAX_GROUPED_ROWS)
		query_fault(pass->query, FAULT_EXPLODES);
	else if (!pass->has_layout)
		query_merge(pass->query, &result);
}

/* The next may be another thread's, so the device must be done with this one. */
static void
run_part(void *argument, int lane, uint64_t part)
{
	Fill	 *fill = argument;
	KernelJob job = fill->job;
	uint64_t  nranges = fill->loop.nparts / fill->nslices;
	uint64_t  range = part / fill->nslices;
	uint64_t  slice = part % fill->nslices;
	Error	  err;

	job.scan.first = fill->job.scan.count * range / nranges;
	job.scan.count = fill->job.scan.count * (range + 1) / nranges - job.scan.first;
	job.first_row = count_rows(&job) * slice / fill->nslices;
	job.end_row = count_rows(&job) * (slice + 1) / fill->nslices;
	launch(fill, lane, &job);
	if (fill->loop.nparts > 1 && !device.wait(&err))
		query_fail(fill->sink.pass->query, &err);
}

static void
end_lane(void *argument, int lane)
{
	Fill	 *fill = argument;
	KernelJob job = fill->job;

	if (fill->caches[lane].addr == 0)
		return;
	job.scan.count = 0;
	job.empties_cache = true;
	launch(fill, lane, &job);
	block_free(&fill->caches[lane]);
}

static void
finish(Fill *fill)
{
	Task *consumer = fill->consumer;

	free(fill);
	task_producer_done(consumer);
}

static void run_close(Task *task);

static void
attempt(Fill *fill)
{
	if (!query_is_scanning(fill->sink.pass->query) ||
		!sink_open(&fill->sink, &fill->job))
	{
		/*
		 * The consumer may be another thread's, and free what this one has allocated.
		 */
		(void) device.wait(&(Error){0});
		finish(fill);
		return;
	}
	if (fill->sink.groups != NULL && device.cpu_threads > 0)
		fill->job.ncached = count_cache_places(fill);
	fill->nsteps = 0;
	task_init(&fill->close, run_close);
	if (fill->loop.nparts > 1)
		loop_start(&fill->loop, &fill->close);
	else
	{
		run_part(fill, 0, 0);
		end_lane(fill, 0);
		run_close(&fill->close);
	}
}

static void
run_close(Task *task)
{
	Fill *fill = container_of(task, Fill, close);

	if (sink_close(&fill->sink, fill->nsteps))
		finish(fill);
	else
		attempt(fill);
}

/*
 * Runs the kernel over the job's source, which has at most "nrows" rows, and adds what
 * it makes to the query.  Takes the caller's place as a producer of "consumer".
 */
void
fill_start(const Pass *pass, const KernelJob *job, uint64_t nrows, Task *consumer)
{
	uint64_t wanted = parts_wanted(pass, nrows);
	uint64_t nranges =
		op_lesser(uint64_t, wanted, op_greater(uint64_t, job->scan.count, 1));
	uint64_t nslices = device.cpu_threads > 0
						   ? op_lesser(uint64_t, wanted / nranges, count_rows(job))
						   : 1;
	uint64_t nparts = nranges * nslices;
	int		 nlanes =
		op_greater(int, op_lesser(int, nparts, (uint64_t) device.cpu_threads), 1);
	Fill *fill = calloc(1, sizeof(Fill) + nlanes * sizeof(Block));
	Error err;

	if (fill == NULL)
	{
		(void) error_no_memory(&err);
		query_fail(pass->query, &err);
		task_producer_done(consumer);
		return;
	}
	fill->sink = sink_plan(pass, nrows);
	fill->job = *job;
	fill->loop = (LoopBody){run_part, end_lane, fill, nparts, nlanes};
	fill->nslices = nslices;
	fill->consumer = consumer;
	attempt(fill);
}
