/*
 * cost.h
 *	  Whether the engine or the stock plan will be quicker.
 */
#ifndef GPUQ6_COST_H
#define GPUQ6_COST_H

#include "nodes/pathnodes.h"
#include "utils/relcache.h"

#include "common/protocol.h"

/* What the planner knows of a query, for use at execution. */
typedef struct Estimate
{
	double stock_us; /* errs on the low side */
	double rows_per_page;
} Estimate;

typedef enum Choice
{
	CHOOSE_ENGINE,
	CHOOSE_STOCK,
	CHOOSE_STOCK_AND_WARM /* and load the columns in the background */
} Choice;

extern Estimate gpuq6_estimate(const Path *stock, const RelOptInfo *scan,
							   List *aggrefs);
extern bool	  gpuq6_hinders_parallel_scan(PlannerInfo *root, const RelOptInfo *grouped,
										  const RelOptInfo *scan);
extern bool	  gpuq6_is_trivial(const Estimate *estimate);
extern double gpuq6_settled_us(const Estimate *estimate, Relation rel,
							   const RelOptInfo *scan, int ncolumns, int cpu_threads);
extern bool	  gpuq6_pays_off(const Estimate *estimate, double settled_us);
extern Cost	  gpuq6_path_cost(double settled_us);

extern Choice gpuq6_choose(const Estimate *estimate, Relation rel, uint32 npages,
						   const Offer *offer, int ncolumns, int cpu_threads);
extern int	  gpuq6_plan_loaders(Relation rel, const Offer *offer);

#endif /* GPUQ6_COST_H */
