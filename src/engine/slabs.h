/*
 * slabs.h
 *	  Pinned host memory for the codes that the device has no room for.
 */
#ifndef GPUQ6_SLABS_H
#define GPUQ6_SLABS_H

#include "device/device.h"

typedef struct Slab Slab;

extern void	 slabs_set_limit(uint64_t limit_bytes);
extern Slab *slabs_allocate(size_t size_bytes, DeviceAddr *addr, Error *err);
extern void	 slab_release(Slab *slab, DeviceAddr addr, size_t size_bytes);
extern void	 slabs_trim(void);

#endif /* GPUQ6_SLABS_H */
