/*
 * scan.h
 *	  Executing a GpuAggScan.
 */
#ifndef GPUQ6_SCAN_H
#define GPUQ6_SCAN_H

#include "nodes/extensible.h"

#include "pg/plan.h"
#include "pg/run.h"

typedef struct ScanNode
{
	CustomScanState css; /* custom_ps holds the stock plan, once it is needed */
	Offload			offload;
	Relation		rel;
	List		   *tables;	   /* Relations */
	List		   *arguments; /* ExprStates */
	int				eflags;

	/* The scan in progress.  "rows" is NULL if the stock plan streams them. */
	bool			 is_started;
	bool			 is_answered; /* by the engine, so the rows are scan tuples */
	Tuplestorestate *rows;
	TupleTableSlot	*row_slot;
	TupleTableSlot	*stock_row_slot;

	/* After a fallback for any reason but cost, later scans do not try again. */
	bool asks_engine;
	int	 nrestarts; /* of a parallel stock plan */

	/* For EXPLAIN ANALYZE, over all scans. */
	Error	   fallback; /* the last reason, or empty */
	QueryStats stats;
	double	   decode_ms;
	int		   nworkers;
	int		   ntables; /* the most that one scan read */
} ScanNode;

extern const CustomScanMethods gpuq6_scan_methods;

/* In explain.c and stock.c. */
extern void			   gpuq6_explain(CustomScanState *css, List *ancestors,
									 struct ExplainState *es);
extern void			   gpuq6_start_stock_plan(ScanNode *node);
extern TupleTableSlot *gpuq6_next_stock_row(ScanNode *node);
extern void			   gpuq6_rescan_stock_plan(ScanNode *node);
extern void			   gpuq6_end_stock_plan(ScanNode *node);

#endif /* GPUQ6_SCAN_H */
