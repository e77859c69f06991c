/*
 * quals.h
 *	  The order in which a table's quals are tested.
 */
#ifndef GPUQ6_QUALS_H
#define GPUQ6_QUALS_H

#include "nodes/pathnodes.h"

extern List *gpuq6_order_quals(PlannerInfo *root, RelOptInfo *scan);

#endif /* GPUQ6_QUALS_H */
