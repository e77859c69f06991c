/*
 * kernels.h
 *	  The kernels in memory, by shape.
 */
#ifndef GPUQ6_KERNELS_H
#define GPUQ6_KERNELS_H

#include "codegen/codegen.h"
#include "device/device.h"
#include "runtime/pool.h"

/* Each blocks a thread of the pool, so further builds wait their turn. */
#define MAX_RUNNING_BUILDS 3

typedef struct Kernel Kernel;

/* A plan, and the bytes that it was read from. */
typedef struct Shape
{
	IrPlan		plan;
	const char *bytes;
	size_t		size_bytes;
} Shape;

extern Kernel *kernel_acquire(const Shape *shape, const Variant *variant, Error *err);
extern void	   kernel_release(Kernel *kernel);
extern bool	   kernel_is_built(Kernel *kernel);
extern void	   kernel_produces(Kernel *kernel, Task *consumer);
extern bool	   kernel_result(Kernel *kernel, DeviceKernel **code, QueryStats *stats,
							 Error *err);
extern bool	   kernels_have_shape(const Shape *shape);
extern bool	   kernels_are_busy(void);

#endif /* GPUQ6_KERNELS_H */
