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
#include "access/table.h"
#include "catalog/pg_type.h"
#include "jit/jit.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/paths.h"
#include "utils/rel.h"

#include "common/process.h"
#include "pg/cost.h"
#include "pg/settings.h"
#include "pg/visibility.h"

#define STOCK_PAGE_US 0.3
#define STOCK_ROW_US 0.028
#define STOCK_ATTRIBUTE_US 0.004
#define STOCK_AGGREGATE_US 0.008
#define STOCK_NUMERIC_AGGREGATE_US 0.03

#define LOAD_FIXED_US 150.0
#define LOAD_TASK_US 150.0
#define LOAD_PAGE_US 0.8
#define LOAD_VALUE_US 0.004
#define RECHECK_PAGE_US 0.3

#define WORKERS_START_US 3000.0
#define COMPILE_US 100000.0
#define ROUND_TRIP_US 100.0
#define GPU_VALUE_US 0.000002
#define CPU_VALUE_US 0.0004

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

/* A tuple is deformed up to the last attribute that is needed. */
static bool
find_last_attribute(Node *node, int *last)
{
	if (node == NULL)
		return false;
	if (IsA(node, RestrictInfo))
		return find_last_attribute((Node *) ((RestrictInfo *) node)->clause, last);
	if (IsA(node, Var))
		*last = Max(*last, ((Var *) node)->varattno);
	return expression_tree_walker(node, find_last_attribute, last);
}

static double
serial_scan_us(const Path *path, const RelOptInfo *scan, List *aggrefs)
{
	bool	  reads_all = path->pathtype == T_SeqScan;
	int		  for_quals = 0;
	int		  for_aggregates = 0;
	double	  passing_row_us;
	ListCell *cell;

	if (reads_all)
		find_last_attribute((Node *) scan->baserestrictinfo, &for_quals);
	if (path->pathtype != T_IndexOnlyScan)
		find_last_attribute((Node *) aggrefs, &for_aggregates);

	passing_row_us = Max(for_aggregates - for_quals, 0) * STOCK_ATTRIBUTE_US;
	foreach(cell, aggrefs)
		passing_row_us +=
			list_member_oid(lfirst_node(Aggref, cell)->aggargtypes, NUMERICOID)
				? STOCK_NUMERIC_AGGREGATE_US
				: STOCK_AGGREGATE_US;
	if (!reads_all)
		return scan->rows * (STOCK_ROW_US + passing_row_us);
	return scan->pages * STOCK_PAGE_US +
		   scan->tuples * (STOCK_ROW_US + for_quals * STOCK_ATTRIBUTE_US) +
		   scan->rows * passing_row_us;
}

Estimate
gpuq6_estimate(const Path *stock, const RelOptInfo *scan, List *aggrefs)
{
	Estimate estimate = {.rows_per_page = scan->tuples / Max(scan->pages, 1)};
	int		 nworkers = 0;

	while (IsA(stock, AggPath) || IsA(stock, GatherPath) || IsA(stock, ProjectionPath))
	{
		if (IsA(stock, AggPath))
			stock = ((const AggPath *) stock)->subpath;
		else if (IsA(stock, GatherPath))
			stock = ((const GatherPath *) stock)->subpath;
		else
			stock = ((const ProjectionPath *) stock)->subpath;
		nworkers = Max(nworkers, stock->parallel_workers);
	}

	/* This reads one index entry for each aggregate. */
	if (IsA(stock, MinMaxAggPath))
		return estimate;

	estimate.stock_us = serial_scan_us(stock, scan, aggrefs);
	if (nworkers > 0)
		estimate.stock_us =
			estimate.stock_us / Min(nworkers + 1, count_cores()) + WORKERS_START_US;
	return estimate;
}

/*
 * Whether the query is a scalar subquery or a WITH query.  Those are planned before
 * their parent has relations, and unlike IN and ALL are not for half of their rows.
 */
static bool
runs_apart(const PlannerInfo *root)
{
	return root->parent_root->simple_rel_array == NULL && root->tuple_fraction != 0.5;
}

/* The node is not parallel-safe, so a larger scan around it would lose its workers. */
bool
gpuq6_hinders_parallel_scan(PlannerInfo *root, const RelOptInfo *grouped,
							const RelOptInfo *scan)
{
	int		  larger = Max((int) scan->pages, min_parallel_table_scan_size);
	bool	  hinders = false;
	ListCell *cell;

	for (; grouped->consider_parallel && root->parent_root != NULL && !runs_apart(root);
		 root = root->parent_root)
	{
		foreach(cell, root->parent_root->parse->rtable)
		{
			RangeTblEntry *entry = lfirst(cell);
			Relation	   rel;

			if (entry->rtekind != RTE_RELATION)
				continue;
			rel = table_open(entry->relid, NoLock);
			hinders |= rel->rd_rel->relhassubclass || rel->rd_rel->relpages > larger;
			table_close(rel, NoLock);
		}
	}
	return hinders;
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
	return Min(offer->ntasks, offer->pages_to_read + offer->pages_to_recheck) *
			   LOAD_TASK_US +
		   offer->pages_to_read * page_us + offer->pages_to_recheck * RECHECK_PAGE_US;
}

/* How many parallel workers to ask for. */
int
gpuq6_plan_loaders(Relation rel, const Offer *offer)
{
	double wanted = Min(load_work_us(offer, TYPICAL_PAGE_US) / WORK_PER_LOADER_US,
						offer->ntasks - 1.0);

	if (RelationUsesLocalBuffers(rel) || IsParallelWorker() || wanted < 1)
		return 0;
	return (int) Min(Min(wanted, cores_for_workers()),
					 Min(gpuq6_max_loaders, max_parallel_workers));
}

static double
engine_us(const Estimate *estimate, Relation rel, double npages, const Offer *offer,
		  int ncolumns, int cpu_threads)
{
	double page_values = estimate->rows_per_page * (ncolumns + 1);
	double value_us = cpu_threads > 0 ? CPU_VALUE_US / cpu_threads : GPU_VALUE_US;
	double load_us = load_work_us(offer, LOAD_PAGE_US + page_values * LOAD_VALUE_US);
	int	   nworkers = gpuq6_plan_loaders(rel, offer);

	if (nworkers > 0)
		load_us = load_us / (nworkers + 1) + WORKERS_START_US;
	if (load_us > 0)
		load_us += LOAD_FIXED_US;
	return ROUND_TRIP_US + load_us + npages * page_values * value_us;
}

/* The engine's time once all is resident that can be, going by the statistics. */
double
gpuq6_settled_us(const Estimate *estimate, Relation rel, const RelOptInfo *scan,
				 int ncolumns, int cpu_threads)
{
	double resident = gpuq6_table_is_keepable(rel) ? scan->allvisfrac : 0;
	Offer  offer = {.ntasks = segment_count(scan->pages),
					.pages_to_read = (uint32) (scan->pages * (1 - resident))};

	return engine_us(estimate, rel, scan->pages, &offer, ncolumns, cpu_threads);
}

/* The node evaluates its expressions once, so it must never be a reason for JIT. */
Cost
gpuq6_path_cost(double settled_us)
{
	Cost cost = settled_us / COST_UNIT_US;

	return jit_above_cost > 0 ? Min(cost, jit_above_cost / 2) : cost;
}

Choice
gpuq6_choose(const Estimate *estimate, Relation rel, uint32 npages, const Offer *offer,
			 int ncolumns, int cpu_threads)
{
	Offer  settled = {.ntasks = offer->ntasks,
					  .pages_to_read = offer->pages_to_read - offer->pages_to_keep};
	double load_us = engine_us(estimate, rel, npages, offer, ncolumns, cpu_threads);
	double now_us = offer->compiled ? load_us : Max(load_us, COMPILE_US);
	double settled_us =
		engine_us(estimate, rel, npages, &settled, ncolumns, cpu_threads);
	double forgone_us = offer->demand * (estimate->stock_us - settled_us);

	if (now_us <= estimate->stock_us)
		return CHOOSE_ENGINE;
	if (offer->demand < 2)
		return CHOOSE_STOCK;
	if (offer->pages_to_keep + offer->pages_to_recheck > 0)
		return forgone_us >= load_us ? CHOOSE_STOCK_AND_WARM : CHOOSE_STOCK;

	/* With nothing resident, only a run tells the engine what to compile. */
	if (settled.pages_to_read == npages && forgone_us >= now_us)
		return CHOOSE_ENGINE;
	return CHOOSE_STOCK;
}
