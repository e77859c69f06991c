/*
 * conclusion.h
 *	  What is left of a query once its tables have been scanned.
 */
#ifndef GPUQ6_CONCLUSION_H
#define GPUQ6_CONCLUSION_H

#include "runtime/pool.h"

/* The work of Query.conclude. */
extern void conclude_query(Task *task);

#endif /* GPUQ6_CONCLUSION_H */
