/*
 * run.h
 *	  One query's exchange with the engine.
 */
#ifndef GPUQ6_RUN_H
#define GPUQ6_RUN_H

#include "utils/snapshot.h"

#include "pg/lower/program.h"
#include "pg/rows.h"
#include "pg/state.h"

/* Each round raises a scale or brings a dictionary, and few of those ever follow. */
#define MAX_ROUNDS 32

typedef struct Run
{
	/* What to do. */
	EngineInfo	 engine;
	Program		*program; /* QUERY_OUTDATED brings its source up to date */
	Snapshot	 snapshot;
	View		 view;	  /* of that */
	QueryRequest request; /* its flags and guesses */
	bool		 show_progress;

	/* Where the answer goes, if the program has pipelines. */
	TupleDesc desc;
	Rows	 *rows;

	/* If set, decides whether to take up an offer; "reason" says why not. */
	bool (*accept)(const struct Run *run, const Offer *offer, Error *reason);
	void *accept_context;

	/* What came of it.  Unless the query was answered, result.error says why. */
	bool		is_repeat; /* of an earlier round, and so not sent */
	uint64		npages;
	QueryResult result;
	int			nworkers;
	double		decode_ms;
} Run;

extern QueryOutcome gpuq6_run(Run *run);

#endif /* GPUQ6_RUN_H */
