/*
 * cuda.c
 *	  An NVIDIA GPU as a device, through the driver API.
 *
 * Each thread works on its own stream, and has pinned memory to which its
 * kernels write their blocks' results.  Memory comes from the driver's
 * stream-ordered pool, which allocates and frees without waiting for the GPU.
 */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

#include "device/cuda_compiler.h"
#include "device/library.h"

/* The sweep in docs/benchmarks.md is flat, and this is about its best. */
#define DEFAULT_BLOCK_THREADS 256

/* About one tile. */
#define MIN_BLOCK_ROWS 2048

/* Lets 32 cells come from each of 1,300 blocks. */
#define RESULTS_BYTES ((size_t) 1 << 20)

#define DRIVER_FUNCTIONS(X) \
	X(cuCtxSetCurrent) \
	X(cuCtxSetLimit) \
	X(cuCtxSynchronize) \
	X(cuDeviceGet) \
	X(cuDeviceGetAttribute) \
	X(cuDeviceGetCount) \
	X(cuDeviceGetDefaultMemPool) \
	X(cuDeviceGetName) \
	X(cuDevicePrimaryCtxRelease) \
	X(cuDevicePrimaryCtxRetain) \
	X(cuDevicePrimaryCtxSetFlags) \
	X(cuGetErrorString) \
	X(cuInit) \
	X(cuLaunchKernel) \
	X(cuMemAllocAsync) \
	X(cuMemAllocHost) \
	X(cuMemFreeAsync) \
	X(cuMemFreeHost) \
	X(cuMemGetInfo) \
	X(cuMemHostRegister) \
	X(cuMemPoolSetAttribute) \
	X(cuMemPoolTrimTo) \
	X(cuMemcpyDtoHAsync) \
	X(cuMemcpyHtoDAsync) \
	X(cuMemsetD8Async) \
	X(cuModuleGetFunction) \
	X(cuModuleLoadData) \
	X(cuModuleUnload) \
	X(cuOccupancyMaxActiveBlocksPerMultiprocessor) \
	X(cuStreamCreate) \
	X(cuStreamQuery) \
	X(cuStreamSynchronize)

#define CALL(err, function, ...) succeeded(driver.function(__VA_ARGS__), #function, err)

struct DeviceKernel
{
	CUmodule   module;
	CUfunction function;
	uint64_t   max_blocks; /* as many as run at once */
};

static struct
{
	DRIVER_FUNCTIONS(LIBRARY_POINTER)
} driver;

static CUcontext	 context;
static CUmemoryPool	 pool;
static int			 nmultiprocessors;
static int			 block_threads;
static DeviceKernel *task_kernel;
static DeviceKernel *side_task_kernel;

static _Thread_local struct
{
	CUstream  stream;
	uint64_t *results;
} lane;

static bool
succeeded(CUresult code, const char *function, Error *err)
{
	const char *text = NULL;

	if (code == CUDA_SUCCESS)
		return true;
	driver.cuGetErrorString(code, &text);
	return error_set(err, "%s: %s", function,
					 text != NULL ? text : "unknown CUDA error");
}

static bool
cuda_wait(Error *err)
{
	return CALL(err, cuStreamSynchronize, lane.stream);
}

static bool
cuda_attach(Error *err)
{
	return CALL(err, cuCtxSetCurrent, context) &&
		   CALL(err, cuStreamCreate, &lane.stream, CU_STREAM_NON_BLOCKING) &&
		   CALL(err, cuMemAllocHost, (void **) &lane.results, RESULTS_BYTES);
}

static bool
cuda_pin(void *memory, size_t size_bytes, Error *err)
{
	return CALL(err, cuMemHostRegister, memory, size_bytes, 0);
}

static bool
cuda_allocate_host(size_t size_bytes, DeviceAddr *addr, Error *err)
{
	void *memory;

	if (!CALL(err, cuMemAllocHost, &memory, size_bytes))
		return false;
	*addr = (DeviceAddr) memory;
	return true;
}

static void
cuda_release_host(DeviceAddr addr)
{
	driver.cuMemFreeHost((void *) addr);
}

static bool
cuda_allocate(size_t size_bytes, DeviceAddr *addr, Error *err)
{
	CUdeviceptr pointer;

	if (!CALL(err, cuMemAllocAsync, &pointer, size_bytes, lane.stream))
		return false;
	*addr = pointer;
	return true;
}

static bool
cuda_copy_in(DeviceAddr to, const void *from, size_t size_bytes, Error *err)
{
	return CALL(err, cuMemcpyHtoDAsync, to, from, size_bytes, lane.stream);
}

/* What fits goes by way of pinned memory, which saves the driver's own staging. */
static bool
cuda_copy_out(void *to, DeviceAddr from, size_t size_bytes, Error *err)
{
	void *first_stop = size_bytes <= RESULTS_BYTES ? lane.results : to;

	if (!CALL(err, cuMemcpyDtoHAsync, first_stop, from, size_bytes, lane.stream) ||
		!cuda_wait(err))
		return false;
	if (first_stop != to)
		memcpy(to, first_stop, size_bytes);
	return true;
}

static bool
cuda_clear(DeviceAddr addr, size_t size_bytes, Error *err)
{
	return CALL(err, cuMemsetD8Async, addr, 0, size_bytes, lane.stream);
}

/* A failure here is a lost device, which the next call that can fail reports. */
static void
cuda_release(DeviceAddr addr)
{
	if (addr != 0)
		driver.cuMemFreeAsync(addr, lane.stream);
}

/* Memory counts as free only once the stream that freed it has been waited for. */
static void
cuda_trim(void)
{
	driver.cuCtxSynchronize();
	driver.cuMemPoolTrimTo(pool, 0);
}

static void
cuda_unload(DeviceKernel *kernel)
{
	if (kernel->module != NULL)
		driver.cuModuleUnload(kernel->module);
	free(kernel);
}

static bool
cuda_load(const Image *image, DeviceKernel **result, Error *err)
{
	DeviceKernel *kernel = calloc(1, sizeof(DeviceKernel));
	int			  blocks_each;

	if (kernel == NULL)
		return error_no_memory(err);
	if (!CALL(err, cuModuleLoadData, &kernel->module, image->data) ||
		!CALL(err, cuModuleGetFunction, &kernel->function, kernel->module,
			  "run_kernel") ||
		!CALL(err, cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks_each,
			  kernel->function, block_threads, 0))
	{
		cuda_unload(kernel);
		return false;
	}
	kernel->max_blocks = (uint64_t) blocks_each * nmultiprocessors;
	*result = kernel;
	return true;
}

/* Enough blocks to fill the GPU, unless the rows run out first. */
static unsigned
grid_blocks(const DeviceKernel *kernel, uint64_t nrows)
{
	uint64_t nblocks = nrows / MIN_BLOCK_ROWS + 1;

	return nblocks < kernel->max_blocks ? nblocks : kernel->max_blocks;
}

static bool
start_kernel(const DeviceKernel *kernel, unsigned nblocks, void **parameters,
			 Error *err)
{
	return CALL(err, cuLaunchKernel, kernel->function, nblocks, 1, 1, block_threads, 1,
				1, 0, lane.stream, parameters, NULL);
}

static bool
cuda_run_task(const GroupTask *task, Error *err)
{
	return start_kernel(task_kernel, grid_blocks(task_kernel, task->from.nslots),
						(void *[]){(void *) task}, err);
}

/* A row takes several accesses that wait for each other, so a thread gets few. */
static bool
cuda_run_side_task(const SideTask *task, Error *err)
{
	return start_kernel(side_task_kernel,
						grid_blocks(side_task_kernel, 4 * (uint64_t) task->side.nrows),
						(void *[]){(void *) task}, err);
}

static bool
cuda_run(const Launch *launch, KernelResult *result, Error *err)
{
	KernelJob job = launch->job;
	void	 *parameters[] = {&job, (void *) launch->args};
	size_t	  result_words = KERNEL_RESULT_WORDS(launch->plan->counts.naccumulators);
	unsigned  room = RESULTS_BYTES / sizeof(uint64_t) / result_words;
	unsigned  nblocks = grid_blocks(launch->kernel, launch->nrows);

	if (result == NULL)
		return start_kernel(launch->kernel, nblocks, parameters, err);

	job.results = (DeviceAddr) lane.results;
	nblocks = nblocks < room ? nblocks : room;
	if (!start_kernel(launch->kernel, nblocks, parameters, err) || !cuda_wait(err))
		return false;

	ir_result_init(launch->plan, result);
	for (unsigned block = 0; block < nblocks; block++)
		ir_result_merge(launch->plan, result,
						(const KernelResult *) &lane.results[block * result_words]);
	return true;
}

/* After a sticky error, every call in the context fails. */
static bool
cuda_is_usable(Error *err)
{
	CUresult code = driver.cuStreamQuery(lane.stream);

	return code == CUDA_ERROR_NOT_READY || succeeded(code, "the GPU was lost", err);
}

static bool
open_compiler(CUdevice gpu, Error *err)
{
	int major;
	int minor;

	if (!CALL(err, cuDeviceGetAttribute, &major,
			  CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu) ||
		!CALL(err, cuDeviceGetAttribute, &minor,
			  CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu))
		return false;
	device.compiler = cuda_compiler_open(major * 10 + minor, block_threads, err);
	return device.compiler != NULL;
}

/* This also proves the GPU usable, and gets NVRTC's set-up done. */
static bool
build_task_kernel(const char *skeleton, DeviceKernel **kernel, Error *err)
{
	char *source = device_source("", skeleton);
	Image image;
	bool  ok = source != NULL ? cuda_compile(source, EFFORT_FULL, &image, err)
							  : error_no_memory(err);

	free(source);
	if (!ok)
		return false;
	ok = cuda_load(&image, kernel, err);
	free(image.data);
	return ok;
}

static bool
describe_gpu(int number, CUdevice gpu, Error *err)
{
	char	   model[128];
	size_t	   free_bytes;
	size_t	   total_bytes;
	cuuint64_t keep_bytes = UINT64_MAX; /* until trim() */

	/* Kernels read some columns sparsely, so L2 should fetch no more than asked. */
	if (!CALL(err, cuCtxSetCurrent, context) ||
		!CALL(err, cuCtxSetLimit, CU_LIMIT_MAX_L2_FETCH_GRANULARITY, 32) ||
		!CALL(err, cuDeviceGetName, model, sizeof(model), gpu) ||
		!CALL(err, cuDeviceGetAttribute, &nmultiprocessors,
			  CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, gpu) ||
		!CALL(err, cuMemGetInfo, &free_bytes, &total_bytes) ||
		!CALL(err, cuDeviceGetDefaultMemPool, &pool, gpu) ||
		!CALL(err, cuMemPoolSetAttribute, pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
			  &keep_bytes))
		return false;
	snprintf(device.name, sizeof(device.name), "GPU %d: %s", number, model);
	device.memory_bytes = free_bytes;
	return true;
}

static bool
retain_context(CUdevice gpu, Error *err)
{
	CUresult code = driver.cuDevicePrimaryCtxRetain(&context, gpu);

	device.is_taken |=
		code == CUDA_ERROR_OUT_OF_MEMORY || code == CUDA_ERROR_DEVICE_UNAVAILABLE;
	return succeeded(code, "cuDevicePrimaryCtxRetain", err);
}

static bool
open_gpu(int number, Error *err)
{
	CUdevice gpu;

	/* Threads that wait for the GPU must leave their cores to backends. */
	if (!CALL(err, cuDeviceGet, &gpu, number) || !open_compiler(gpu, err) ||
		!CALL(err, cuDevicePrimaryCtxSetFlags, gpu, CU_CTX_SCHED_YIELD) ||
		!retain_context(gpu, err))
		return false;
	if (describe_gpu(number, gpu, err) &&
		build_task_kernel(source_tasks_cuda, &task_kernel, err) &&
		build_task_kernel(source_side_tasks_cuda, &side_task_kernel, err))
		return true;
	driver.cuDevicePrimaryCtxRelease(gpu);
	return false;
}

bool
cuda_open(const EngineConfig *config, Error *err)
{
	static const char *const names[] = {DRIVER_FUNCTIONS(LIBRARY_NAME) NULL};
	Error					 cause;
	int						 count;

	device = (Device){
		.skeleton = source_skeleton_cuda,
		.attach = cuda_attach,
		.pin = cuda_pin,
		.allocate_host = cuda_allocate_host,
		.release_host = cuda_release_host,
		.allocate = cuda_allocate,
		.copy_in = cuda_copy_in,
		.clear = cuda_clear,
		.wait = cuda_wait,
		.copy_out = cuda_copy_out,
		.release = cuda_release,
		.trim = cuda_trim,
		.compile = cuda_compile,
		.load = cuda_load,
		.unload = cuda_unload,
		.run = cuda_run,
		.run_task = cuda_run_task,
		.run_side_task = cuda_run_side_task,
		.is_usable = cuda_is_usable,
	};
	block_threads =
		config->block_threads > 0 ? config->block_threads : DEFAULT_BLOCK_THREADS;

	if (!library_open("libcuda.so.1", names, &driver, &cause))
		return error_set(err, "no NVIDIA driver: %s", cause.message);
	if (!CALL(&cause, cuInit, 0) || !CALL(&cause, cuDeviceGetCount, &count))
		return error_set(err, "no usable GPU: %s", cause.message);

	error_format(&cause, "the driver knows of %d", count);
	for (int number = 0; number < count; number++)
	{
		if ((config->device == DEVICE_AUTO || config->device == number) &&
			open_gpu(number, &cause))
			return true;
	}
	if (config->device != DEVICE_AUTO)
		return error_set(err, "GPU %d is not usable: %s", config->device,
						 cause.message);
	return error_set(err, "no usable GPU: %s", cause.message);
}
