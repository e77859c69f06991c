/*
 * regroup.h
 *	  Merging the device's groups by keys that the backend computes.
 */
#ifndef GPUQ6_REGROUP_H
#define GPUQ6_REGROUP_H

#include "pg/scan.h"

extern TupleDesc gpuq6_unmerged_desc(List *keys);
extern bool		 gpuq6_regroup(ScanNode *node, const Program *program, Rows *unmerged,
							   Error *err);

#endif /* GPUQ6_REGROUP_H */
