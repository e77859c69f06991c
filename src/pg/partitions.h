/*
 * partitions.h
 *	  Which partitions and children a query has to read.
 */
#ifndef GPUQ6_PARTITIONS_H
#define GPUQ6_PARTITIONS_H

#include "nodes/pathnodes.h"
#include "utils/relcache.h"

extern List *gpuq6_planned_tables(PlannerInfo *root, RelOptInfo *scan);
extern List *gpuq6_prune_tables(Relation rel, List *tables, List *quals);

#endif /* GPUQ6_PARTITIONS_H */
