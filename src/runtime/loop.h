/*
 * loop.h
 *	  Work that comes in numbered parts, shared among the seats.
 */
#ifndef GPUQ6_LOOP_H
#define GPUQ6_LOOP_H

#include <stdint.h>

#include "runtime/pool.h"

/* A LANE runs parts one after the other, though not always on the same thread. */
typedef struct LoopBody
{
	void (*run_part)(void *argument, int lane, uint64_t part);
	void (*end_lane)(void *argument, int lane); /* may be NULL */
	void	*argument;
	uint64_t nparts;
	int		 nlanes; /* at most as many as there are seats */
} LoopBody;

extern void loop_start(const LoopBody *body, Task *consumer);
extern void loop_run(const LoopBody *body);

#endif /* GPUQ6_LOOP_H */
