/*
 * scan.h
 *	  Executing a GpuAggScan.
 */
#ifndef GPUQ6_SCAN_H
#define GPUQ6_SCAN_H

#include "nodes/extensible.h"

#include "pg/offload.h"
#include "pg/run.h"
#include "pg/settings.h"

/* What EXPLAIN ANALYZE shows of one relation's last scan. */
typedef struct RelReport
{
	int		  ntables; /* the most that one scan read */
	uint64	  kernel_ns;
	bool	  has_side;
	SideStats side;
	Expansion expansion;
} RelReport;

typedef struct ScanNode
{
	CustomScanState css;   /* custom_ps holds the streams, and then "stock" */
	PlanState	   *stock; /* once it is needed */
	Offload		   *offload;
	List		   *rels;	   /* its OffloadRels */
	Source		   *sources;   /* by varno, with all tables open */
	List		   *arguments; /* ExprStates */
	int				eflags;

	/* The scan in progress. */
	bool			 is_started;
	bool			 is_answered; /* by the engine, so the rows are scan tuples */
	Rows			*rows;		  /* of the answer */
	int64			 nrepeats; /* of the last of those, that are still to be returned */
	Tuplestorestate *stock_rows; /* if the stock plan has been run to its end */
	TupleTableSlot	*stock_row_slot;

	/* After a fallback for any reason but cost, later scans do not try again. */
	bool   asks_engine;
	uint32 history_key; /* zero unless the choice is by cost */
	int	   nrestarts;	/* of a parallel stock plan */

	/* For EXPLAIN ANALYZE, over all scans. */
	Error	   fallback; /* the last reason, or empty */
	QueryStats stats;
	double	   decode_ms;
	double	   wait_ms; /* for memory */
	int		   nworkers;
	RelReport *reports; /* by varno */
} ScanNode;

extern const CustomScanMethods gpuq6_scan_methods;

/* In ask.c, explain.c, stock.c and stream.c. */
extern const char	  *gpuq6_ask_engine(ScanNode *node);
extern void			   gpuq6_explain(CustomScanState *css, List *ancestors,
									 struct ExplainState *es);
extern void			   gpuq6_start_stock_plan(ScanNode *node);
extern TupleTableSlot *gpuq6_next_stock_row(ScanNode *node);
extern void			   gpuq6_restart_stock_plan(ScanNode *node);
extern bool			   gpuq6_read_stream(PlanState *plan, Source *source);

#endif /* GPUQ6_SCAN_H */
