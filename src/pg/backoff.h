/*
 * backoff.h
 *	  Not trying again and again a query that keeps faulting.
 */
#ifndef GPUQ6_BACKOFF_H
#define GPUQ6_BACKOFF_H

#include "pg/lower/program.h"

extern bool gpuq6_backoff_skips(const Program *program);
extern void gpuq6_backoff_record(const Program *program, bool answered);

#endif /* GPUQ6_BACKOFF_H */
