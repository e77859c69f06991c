/*
 * cpu_loops.h
 *	  The cpu device's work that needs no generated code, shared among its threads.
 */
#ifndef GPUQ6_CPU_LOOPS_H
#define GPUQ6_CPU_LOOPS_H

#include "device/device.h"

extern bool cpu_clear(DeviceAddr addr, size_t size_bytes, Error *err);
extern bool cpu_run_task(const GroupTask *task, Error *err);
extern bool cpu_run_side_task(const SideTask *task, Error *err);

#endif /* GPUQ6_CPU_LOOPS_H */
