/*
 * planner.h
 *	  Deciding which aggregates to offload.
 */
#ifndef GPUQ6_PLANNER_H
#define GPUQ6_PLANNER_H

#include "nodes/params.h"
#include "nodes/pg_list.h"

extern ParamListInfo gpuq6_ask_for_verdicts(List **verdicts);
extern void			 gpuq6_install_planner_hook(void);

#endif /* GPUQ6_PLANNER_H */
