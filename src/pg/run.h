/*
 * run.h
 *	  One query's exchange with the engine.
 */
#ifndef GPUQ6_RUN_H
#define GPUQ6_RUN_H

#include "utils/relcache.h"
#include "utils/snapshot.h"

#include "common/ir.h"
#include "common/protocol.h"
#include "pg/state.h"

typedef struct Run
{
	/* What to do. */
	EngineInfo	  engine;
	Relation	  rel;
	Snapshot	  snapshot;
	const IrPlan *plan;
	const Wide	 *args;
	ColumnKey	 *columns; /* QUERY_RESCALE raises their scales */
	uint32		  flags;
	bool		  show_progress;

	/* If set, decides whether to take up an offer; "reason" says why not. */
	bool (*accept)(const struct Run *run, const Offer *offer, Error *reason);
	void *accept_context;

	/* What came of it.  Unless the query was answered, result.error says why. */
	uint32		npages;
	QueryResult result;
	Cell	   *cells; /* palloc'd */
	int			nworkers;
	double		decode_ms;
} Run;

extern QueryOutcome gpuq6_run(Run *run);

#endif /* GPUQ6_RUN_H */
