/*
 * sinks.h
 *	  Giving a pass somewhere to put its rows, and adding those to the query.
 */
#ifndef GPUQ6_SINKS_H
#define GPUQ6_SINKS_H

#include "engine/pass.h"

typedef struct Sink
{
	const Pass *pass;
	uint64_t	nscanned; /* at most */
	uint64_t	guess;	  /* of the groups */
	uint64_t	room;	  /* for so many groups or rows */

	/* While it is open, and if it is of that kind. */
	GroupTable *groups;
	Side	   *side;
} Sink;

extern Sink sink_plan(const Pass *pass, uint64_t nscanned);
extern bool sink_open(Sink *sink, KernelJob *job);
extern bool sink_close(Sink *sink, uint64_t nsteps);

#endif /* GPUQ6_SINKS_H */
