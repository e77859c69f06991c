/*
 * waits.h
 *	  The names of our waits in pg_stat_activity.
 */
#ifndef GPUQ6_WAITS_H
#define GPUQ6_WAITS_H

typedef enum Wait
{
	WAIT_ENGINE,
	WAIT_ENGINE_START,
	WAIT_ENGINE_EXIT,
	WAIT_MEMORY,
	WAIT_SUPERVISOR_MAIN
} Wait;

extern uint32 gpuq6_wait_event(Wait wait);

#endif /* GPUQ6_WAITS_H */
