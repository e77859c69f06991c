/*
 * engine_process.h
 *	  The engine as the supervisor's child.
 */
#ifndef GPUQ6_ENGINE_PROCESS_H
#define GPUQ6_ENGINE_PROCESS_H

#include "common/error.h"

/* All zeros is none. */
typedef struct EngineProcess
{
	pid_t pid;
	int	  control_fd;
} EngineProcess;

extern bool gpuq6_process_start(EngineProcess *process, Error *err);
extern int	gpuq6_process_kill(EngineProcess *process);

#endif /* GPUQ6_ENGINE_PROCESS_H */
