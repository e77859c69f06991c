/*
 * warm.h
 *	  Making columns resident without running a query.
 */
#ifndef GPUQ6_WARM_H
#define GPUQ6_WARM_H

#include "pg/run.h"

extern bool gpuq6_warm(Run *run, List *attnums);
extern void gpuq6_warm_later(Relation rel, const ColumnKey *columns, int ncolumns);

#endif /* GPUQ6_WARM_H */
