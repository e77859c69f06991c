/*
 * cpu_memory.h
 *	  The cpu device's memory.
 */
#ifndef GPUQ6_CPU_MEMORY_H
#define GPUQ6_CPU_MEMORY_H

#include "device/device.h"

extern bool cpu_allocate(size_t size_bytes, DeviceAddr *addr, Error *err);
extern void cpu_release(DeviceAddr addr);
extern void cpu_trim(void);

#endif /* GPUQ6_CPU_MEMORY_H */
