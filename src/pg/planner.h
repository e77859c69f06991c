/*
 * planner.h
 *	  Deciding which aggregates to offload.
 */
#ifndef GPUQ6_PLANNER_H
#define GPUQ6_PLANNER_H

#include "nodes/pg_list.h"

/* While this is set, the planner appends a line about each aggregate to it. */
extern List **gpuq6_verdicts;

extern void gpuq6_install_planner_hook(void);

#endif /* GPUQ6_PLANNER_H */
