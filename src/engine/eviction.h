/*
 * eviction.h
 *	  Choosing what leaves the cache.
 */
#ifndef GPUQ6_EVICTION_H
#define GPUQ6_EVICTION_H

#include "engine/table.h"

extern bool eviction_make_room(Tick unused_since);
extern void eviction_give_up(Table *table);
extern bool eviction_is_crowded(const Table *table);
extern void eviction_remove(Table *table);

extern uint64_t eviction_limit(void);
extern uint64_t eviction_host_limit(void);
extern void		eviction_set_limits(uint64_t limit_bytes, uint64_t host_limit_bytes);

#endif /* GPUQ6_EVICTION_H */
