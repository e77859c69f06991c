/*
 * cost.c
 *	  Whether the engine or the stock plan will be quicker.
 *
 * The choice is made twice.  The planner puts in the node if the engine would win
 * once the columns are resident and the kernel is compiled.  Each execution then
 * learns from the engine's offer how things stand, and runs the stock child if
 * that is quicker this time.  So a cached plan needs no replanning as columns
 * come and go.
 *
 * A query that loses only for want of resident columns does not pay for loading
 * them.  When the time that repeats of it could have saved exceeds the time to
 * load, a background worker loads them.
 *
 * Estimates are in microseconds rather than cost units, which are relative and
 * which overstate a cached index scan tenfold.  The constants are rounded from
 * serial runs over narrow and wide tables on a 2.8 GHz Xeon, in stock's favor.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "jit/jit.h"
#include "miscadmin.h"
#include "optimizer/cost.h"

#include "common/process.h"
#include "pg/cost.h"
#include "pg/settings.h"

#define LOAD_FIXED_US 150.0
#define LOAD_TASK_US 150.0
#define LOAD_PAGE_US 0.8
#define LOAD_VALUE_US 0.004

#define WORKERS_START_US 3000.0
#define GPU_COMPILE_US 150000.0
#define CPU_COMPILE_US 250000.0
#define ROUND_TRIP_US 100.0
#define GPU_VALUE_US 0.000002
#define CPU_VALUE_US 0.0004

/* For each scan that groups: its fixed cost, each row, and each group. */
#define GROUPING_US 100.0
#define GPU_GROUPED_ROW_US 0.00003
#define CPU_GROUPED_ROW_US 0.005
#define GPU_GROUP_US 0.0003
#define CPU_GROUP_US 0.08

/* For a side: its fixed cost and each row; and for each search in one. */
#define SIDE_US 50.0
#define GPU_SIDE_ROW_US 0.0001
#define CPU_SIDE_ROW_US 0.02
#define GPU_PROBE_US 0.00002
#define CPU_PROBE_US 0.006

/* A worker is started for each 8 ms of work, at a typical cost for each page. */
#define WORK_PER_LOADER_US 8000.0
#define TYPICAL_PAGE_US 2.5

/* How much quicker the engine must seem, since these are estimates. */
#define MARGIN 1.5

/* A cost unit of a sequential scan, with the default cost settings. */
#define COST_UNIT_US 2.5

static int
count_cores(void)
{
	static int cores;

	if (cores == 0)
		cores = host_cores();
	return cores;
}

/* Of a leader and its workers, those that can run at once. */
int
gpuq6_count_processes(int nworkers)
{
	return Min(nworkers + 1, count_cores());
}

double
gpuq6_parallel_us(double serial_us, int nworkers)
{
	return nworkers > 0 ? serial_us / gpuq6_count_processes(nworkers) + WORKERS_START_US
						: serial_us;
}

/* Whether not even a resident table could be quicker. */
bool
gpuq6_is_trivial(const Estimate *estimate)
{
	return !gpuq6_pays_off(estimate, ROUND_TRIP_US);
}

bool
gpuq6_pays_off(const Estimate *estimate, double settled_us)
{
	return settled_us * MARGIN < estimate->stock_us;
}

/*
 * The engine needs cores too, and loaders that wait for it to be scheduled gain
 * nothing: on 16 cores, 13 processes load a tenth faster than 16.
 */
static int
cores_for_workers(void)
{
	return count_cores() - count_cores() / 5 - 1;
}

/* For one process.  An estimated offer may have more tasks than pages. */
static double
load_work_us(const Offer *offer, double page_us)
{
	return Min(offer->ntasks, offer->pages_to_read) * LOAD_TASK_US +
		   offer->pages_to_read * page_us;
}

/*
 * How many a load in the background may have.  Meanwhile the stock plan is running, and
 * needs its own workers and their cores.  The supervisor, the warmer and the launcher of
 * logical replication take a slot each.
 */
int
gpuq6_spare_workers(void)
{
	int nworkers = Min(Min(max_parallel_workers, max_worker_processes - 3),
					   cores_for_workers() - 1);

	return Max(nworkers - max_parallel_workers_per_gather, 0);
}

/* How many parallel workers to ask for. */
int
gpuq6_plan_loaders(bool is_local, const Offer *offer)
{
	double wanted = Min(load_work_us(offer, TYPICAL_PAGE_US) / WORK_PER_LOADER_US,
						offer->ntasks - 1.0);

	if (is_local || IsParallelWorker() || wanted < 1)
		return 0;
	return (int) Min(Min(wanted, cores_for_workers()),
					 Min(gpuq6_max_loaders, max_parallel_workers));
}

static double
kernels_us(const Estimate *estimate, double npages, int cpu_threads)
{
	double nscanned = npages * estimate->rows_per_page + estimate->other_rows;
	double nvalues = nscanned * (estimate->ncolumns + 1);
	double ngrouped =
		estimate->ngroupings * (estimate->nprobes > 0 ? estimate->nrows : nscanned);
	double ngroups = estimate->ngroups + estimate->ndistinct;
	double nexported =
		estimate->is_side ? estimate->ngroupings > 0 ? ngroups : estimate->nrows : 0;
	double fixed_us = estimate->ngroupings * GROUPING_US + estimate->is_side * SIDE_US;

	if (cpu_threads == 0)
		return fixed_us + ngroups * GPU_GROUP_US + nexported * GPU_SIDE_ROW_US +
			   nvalues * GPU_VALUE_US + ngrouped * GPU_GROUPED_ROW_US +
			   estimate->nprobes * GPU_PROBE_US;
	return fixed_us + ngroups * CPU_GROUP_US + nexported * CPU_SIDE_ROW_US +
		   (nvalues * CPU_VALUE_US + ngrouped * CPU_GROUPED_ROW_US +
			estimate->nprobes * CPU_PROBE_US) /
			   cpu_threads;
}

static double
engine_us(const Estimate *estimate, double npages, const Offer *offer, int cpu_threads)
{
	double row_us = (estimate->ncolumns + 1) * LOAD_VALUE_US + estimate->decode_row_us;
	double load_us = gpuq6_parallel_us(
		load_work_us(offer, LOAD_PAGE_US + estimate->rows_per_page * row_us),
		gpuq6_plan_loaders(estimate->is_local, offer));

	if (load_us > 0)
		load_us += LOAD_FIXED_US + offer->pages_to_read * estimate->rows_per_page *
									   estimate->encode_row_us;
	return ROUND_TRIP_US + load_us + kernels_us(estimate, npages, cpu_threads) +
		   estimate->backend_us;
}

/* The engine's time once all is resident that can be, going by the statistics. */
double
gpuq6_settled_us(const Estimate *estimate, int cpu_threads)
{
	Offer offer = {.ntasks = estimate->nsegments,
				   .pages_to_read =
					   (uint32) Min(estimate->unkept_pages, PG_UINT32_MAX)};

	return engine_us(estimate, estimate->npages, &offer, cpu_threads);
}

/* The node's own expressions do little of the work, so it must be no reason for JIT. */
Cost
gpuq6_path_cost(double settled_us)
{
	Cost cost = settled_us / COST_UNIT_US;

	return jit_above_cost > 0 ? Min(cost, jit_above_cost / 2) : cost;
}

static double
compile_us(int cpu_threads)
{
	return cpu_threads == 0 ? GPU_COMPILE_US : CPU_COMPILE_US;
}

/* Whether the stock plan is quicker than compiling the kernels after the first. */
bool
gpuq6_is_hurried(const Estimate *estimate, int cpu_threads)
{
	return estimate->stock_us < (estimate->nkernels - 1) * compile_us(cpu_threads);
}

/* Only the first kernel can be compiled during the load, and only if a core is free. */
static double
uncompiled_us(const Estimate *estimate, double load_us, int cpu_threads)
{
	double each_us = compile_us(cpu_threads);

	return (cores_for_workers() < count_cores() - 1 ? Max(load_us, each_us)
													: load_us + each_us) +
		   (estimate->nkernels - 1) * each_us;
}

Choice
gpuq6_choose(const Estimate *estimate, double npages, const Offer *offer,
			 int cpu_threads)
{
	Offer  settled = {.ntasks = offer->ntasks,
					  .pages_to_read = offer->pages_to_read - offer->pages_to_keep};
	double load_us = engine_us(estimate, npages, offer, cpu_threads);
	double now_us =
		offer->compiled ? load_us : uncompiled_us(estimate, load_us, cpu_threads);
	double settled_us = engine_us(estimate, npages, &settled, cpu_threads);
	double forgone_us = offer->demand * (estimate->stock_us - settled_us);

	if (now_us <= estimate->stock_us)
		return CHOOSE_ENGINE;
	if (offer->demand < 2)
		return CHOOSE_STOCK;
	if (offer->pages_to_keep > 0)
		return forgone_us >= load_us ? CHOOSE_STOCK_AND_WARM : CHOOSE_STOCK;

	/* With nothing resident, only a run tells the engine what to compile. */
	if (npages > 0 && settled.pages_to_read == npages && forgone_us >= now_us)
		return CHOOSE_ENGINE;
	return CHOOSE_STOCK;
}
