/*
 * process.h
 *	  Starting a program, and what this one may use.
 */
#ifndef GPUQ6_PROCESS_H
#define GPUQ6_PROCESS_H

#include <stdint.h>
#include <sys/types.h>

#include "common/error.h"

extern bool		process_start(const char *const argv[], const int standard_fds[3],
							  pid_t *pid, Error *err);
extern int		process_wait(pid_t pid);
extern uint64_t host_memory(void);
extern int		host_cores(void);

#endif /* GPUQ6_PROCESS_H */
