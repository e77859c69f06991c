/*
 * device.h
 *	  Where columns are kept and kernels run: a GPU, or the host itself.
 *
 * A process has one device.  Any thread may use it after calling attach().
 * Each thread's requests take effect in order.  Memory that one thread has
 * filled may be used by others once that thread's wait() has returned.
 */
#ifndef GPUQ6_DEVICE_H
#define GPUQ6_DEVICE_H

#include "common/effort.h"
#include "common/ir.h"
#include "common/protocol.h"
#include "cuda/group_tasks.h"
#include "cuda/side_tasks.h"

/* Compiled code, malloc'd. */
typedef struct Image
{
	void  *data;
	size_t size_bytes;
} Image;

/* An image made ready to run. */
typedef struct DeviceKernel DeviceKernel;

typedef struct Launch
{
	DeviceKernel *kernel;
	KernelJob	  job;
	const void	 *args; /* the kernel's Args */
	const IrPlan *plan;
	uint64_t	  nrows; /* a measure of its work */
} Launch;

typedef struct Device
{
	char		name[ERROR_MESSAGE_SIZE];
	const char *skeleton;	  /* the text that follows the row logic */
	const char *compiler;	  /* all else that an image depends on, as text */
	uint64_t	memory_bytes; /* that are ours to use */
	int			cpu_threads;  /* zero for a GPU */
	bool		is_taken;	  /* by other programs, and so could not be opened */

	bool (*attach)(Error *err);

	/* Makes copies from this host memory fast, for good. */
	bool (*pin)(void *memory, size_t size_bytes, Error *err);

	/* Host memory that kernels can read at the same address.  Both calls are slow. */
	bool (*allocate_host)(size_t size_bytes, DeviceAddr *addr, Error *err);
	void (*release_host)(DeviceAddr addr);

	bool (*allocate)(size_t size_bytes, DeviceAddr *addr, Error *err);
	bool (*copy_in)(DeviceAddr to, const void *from, size_t size_bytes, Error *err);
	bool (*clear)(DeviceAddr addr, size_t size_bytes, Error *err);
	bool (*wait)(Error *err);

	/* This also waits. */
	bool (*copy_out)(void *to, DeviceAddr from, size_t size_bytes, Error *err);

	/* No kernel may be using the memory.  trim() returns it to the system. */
	void (*release)(DeviceAddr addr);
	void (*trim)(void);

	bool (*compile)(const char *source, Effort effort, Image *image, Error *err);
	bool (*load)(const Image *image, DeviceKernel **kernel, Error *err);
	void (*unload)(DeviceKernel *kernel);

	/* Waits only if there is a "result", which is for a kernel without keys. */
	bool (*run)(const Launch *launch, KernelResult *result, Error *err);
	bool (*run_task)(const GroupTask *task, Error *err);
	bool (*run_side_task)(const SideTask *task, Error *err);

	/* False if a failure has left the device unusable by this process. */
	bool (*is_usable)(Error *err);
} Device;

extern Device device;

extern bool	 device_open(const EngineConfig *config, Error *err);
extern bool	 device_upload(const void *data, size_t size_bytes, DeviceAddr *addr,
						   Error *err);
extern char *device_source(const char *row_logic, const char *skeleton);

/* For device.c. */
extern bool cpu_open(const EngineConfig *config, Error *err);
extern bool cuda_open(const EngineConfig *config, Error *err);

/* The texts of cuda/, from sources.S. */
extern const char source_prelude[];
extern const char source_skeleton_cpu[];
extern const char source_skeleton_cuda[];
extern const char source_tasks_cuda[];
extern const char source_side_tasks_cuda[];

#endif /* GPUQ6_DEVICE_H */
