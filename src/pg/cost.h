/*
 * cost.h
 *	  Whether the engine or the stock plan will be quicker.
 */
#ifndef GPUQ6_COST_H
#define GPUQ6_COST_H

#include "nodes/nodes.h"

#include "common/protocol.h"

/* To call a function for one value of a dictionary, or to sort that. */
#define LOOKUP_VALUE_US 0.25

/* What the planner knows of the scan of one relation, for use at execution. */
typedef struct Estimate
{
	double stock_us; /* less what the other relations take; errs on the low side */

	double npages;
	double unkept_pages; /* of tables that are never resident */
	double rows_per_page;
	double passing_share;
	uint32 nsegments;
	bool   is_local; /* workers cannot read the tables */

	int	   ncolumns;
	int	   nkernels;
	double decode_row_us; /* beyond that of plain columns */
	double encode_row_us; /* in the engine, where loaders take turns */
	double other_rows;	  /* that it scans, if it is no table */
	double nprobes;		  /* searches in its sides, and matches */
	double nexpanded;	  /* of its own rows, those that pass all its joins */
	double nrows;		  /* after its joins */
	bool   is_side;
	int	   ngroupings;	   /* scans that put each row in a group */
	double planned_groups; /* errs on the high side, as a table's size should */
	double ngroups;
	double ndistinct; /* the size of the largest set */
	double nreturned; /* rows of the node */
	double backend_us;
} Estimate;

typedef enum Choice
{
	CHOOSE_ENGINE,
	CHOOSE_STOCK,
	CHOOSE_STOCK_AND_WARM /* and load the columns in the background */
} Choice;

extern int	  gpuq6_count_processes(int nworkers);
extern double gpuq6_parallel_us(double serial_us, int nworkers);
extern bool	  gpuq6_is_trivial(const Estimate *estimate);
extern double gpuq6_settled_us(const Estimate *estimate, int cpu_threads);
extern bool	  gpuq6_pays_off(const Estimate *estimate, double settled_us);
extern Cost	  gpuq6_path_cost(double settled_us);

extern bool	  gpuq6_is_hurried(const Estimate *estimate, int cpu_threads);
extern Choice gpuq6_choose(const Estimate *estimate, double npages, const Offer *offer,
						   int cpu_threads);
extern int	  gpuq6_plan_loaders(bool is_local, const Offer *offer);
extern int	  gpuq6_spare_workers(void);

#endif /* GPUQ6_COST_H */
