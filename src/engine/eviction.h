/*
 * eviction.h
 *	  Choosing what leaves the cache.
 */
#ifndef GPUQ6_EVICTION_H
#define GPUQ6_EVICTION_H

#include "engine/table.h"

#define TICK_NEVER UINT64_MAX

extern bool evict_down_to(TableList *tables, uint64_t size_bytes, Tick unused_since);

#endif /* GPUQ6_EVICTION_H */
