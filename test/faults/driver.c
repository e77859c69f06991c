/*
 * driver.c
 *	  Stands in for libcuda.so.1, as a GPU on which nothing works out.
 *
 *	no gpu			the driver finds none
 *	gpu taken		other programs have all its memory
 *	no gpu memory	allocations fail
 *	stuck kernel	a launch never ends
 *
 * Any other launch faults, and as with the real driver every later call then fails.
 */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "control.h"

#define MEMORY_BYTES ((size_t) 1 << 30)

static _Atomic CUresult sticky;

#define DOES(function, parameters, ...) \
	CUresult function parameters \
	{ \
		__VA_ARGS__; \
		return sticky; \
	}

/* clang-format off */
DOES(cuCtxSetCurrent, (CUcontext context))
DOES(cuCtxSetLimit, (CUlimit limit, size_t value))
DOES(cuCtxSynchronize, (void))
DOES(cuDeviceGet, (CUdevice *gpu, int number), *gpu = number)
DOES(cuDeviceGetAttribute, (int *value, CUdevice_attribute name, CUdevice gpu),
	 *value = name == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? 0 : 8)
DOES(cuDeviceGetCount, (int *count), *count = 1)
DOES(cuDeviceGetDefaultMemPool, (CUmemoryPool *pool, CUdevice gpu))
DOES(cuDeviceGetName, (char *name, int size, CUdevice gpu), snprintf(name, size, "mock"))
DOES(cuDevicePrimaryCtxRelease, (CUdevice gpu))
DOES(cuDevicePrimaryCtxSetFlags, (CUdevice gpu, unsigned flags))
DOES(cuMemAllocHost, (void **memory, size_t size), *memory = malloc(size))
DOES(cuMemFreeAsync, (CUdeviceptr memory, CUstream stream), free((void *) memory))
DOES(cuMemFreeHost, (void *memory), free(memory))
DOES(cuMemGetInfo, (size_t *unused, size_t *total), *unused = *total = MEMORY_BYTES)
DOES(cuMemHostRegister, (void *memory, size_t size, unsigned flags))
DOES(cuMemPoolSetAttribute, (CUmemoryPool pool, CUmemPool_attribute name, void *value))
DOES(cuMemPoolTrimTo, (CUmemoryPool pool, size_t size))
DOES(cuMemcpyDtoHAsync, (void *to, CUdeviceptr from, size_t size, CUstream stream),
	 memcpy(to, (void *) from, size))
DOES(cuMemcpyHtoDAsync, (CUdeviceptr to, const void *from, size_t size, CUstream stream),
	 memcpy((void *) to, from, size))
DOES(cuMemsetD8Async, (CUdeviceptr to, unsigned char value, size_t size, CUstream stream),
	 memset((void *) to, value, size))
DOES(cuModuleGetFunction, (CUfunction *function, CUmodule module, const char *name))
DOES(cuModuleLoadData, (CUmodule *module, const void *image))
DOES(cuModuleUnload, (CUmodule module))
DOES(cuOccupancyMaxActiveBlocksPerMultiprocessor,
	 (int *count, CUfunction function, int nthreads, size_t size), *count = 1)
DOES(cuStreamCreate, (CUstream *stream, unsigned flags))
DOES(cuStreamQuery, (CUstream stream))
DOES(cuStreamSynchronize, (CUstream stream))
/* clang-format on */

CUresult
cuInit(unsigned flags)
{
	return fault_strikes("no gpu") ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult
cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice gpu)
{
	return fault_strikes("gpu taken") ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

CUresult
cuGetErrorString(CUresult code, const char **text)
{
	*text = code == CUDA_ERROR_OUT_OF_MEMORY	 ? "out of memory"
			: code == CUDA_ERROR_ILLEGAL_ADDRESS ? "illegal address"
												 : "no device";
	return CUDA_SUCCESS;
}

CUresult
cuMemAllocAsync(CUdeviceptr *memory, size_t size, CUstream stream)
{
	if (fault_strikes("no gpu memory"))
		return CUDA_ERROR_OUT_OF_MEMORY;
	*memory = (CUdeviceptr) malloc(size);
	return sticky;
}

CUresult
cuLaunchKernel(CUfunction function, unsigned nblocks, unsigned y, unsigned z,
			   unsigned nthreads, unsigned block_y, unsigned block_z,
			   unsigned shared_bytes, CUstream stream, void **parameters, void **extra)
{
	while (fault_strikes("stuck kernel"))
		pause();
	sticky = CUDA_ERROR_ILLEGAL_ADDRESS;
	return CUDA_SUCCESS;
}
