/*
 * backoff.h
 *	  Not trying again and again a query that keeps faulting.
 */
#ifndef GPUQ6_BACKOFF_H
#define GPUQ6_BACKOFF_H

#include "pg/lower/program.h"

extern uint32 gpuq6_backoff_key(const Program *program);
extern bool	  gpuq6_backoff_skips(uint32 hash);
extern void	  gpuq6_backoff_record(uint32 hash, bool answered);

#endif /* GPUQ6_BACKOFF_H */
