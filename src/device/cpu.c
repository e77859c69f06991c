/*
 * cpu.c
 *	  The host as a device: the system's C compiler and dlopen.
 *
 * Source and object code pass through anonymous files, so nothing is left
 * behind and no other user can exchange them.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/process.h"
#include "device/cpu_loops.h"
#include "device/cpu_memory.h"

/* Unlike a GPU's memory, the host's is needed for PostgreSQL's own caches. */
#define MEMORY_SHARE 4

#define CC \
	"cc", "-std=gnu11", "-march=native", "-fno-math-errno", "-fno-trapping-math", \
		"-ffp-contract=off", "--param=vect-epilogues-nomask=0", "-w"

struct DeviceKernel
{
	void (*entry)(const KernelJob *job, const void *args);
	void *library;
	int	  fd; /* stays open: dlopen() knows a library by its path */
};

/* An anonymous file with the given content. */
static bool
create_file(const void *data, size_t size_bytes, int *fd, Error *err)
{
	*fd = memfd_create("gpuq6-kernel", MFD_CLOEXEC);
	if (*fd >= 0 && pwrite(*fd, data, size_bytes, 0) == (ssize_t) size_bytes)
		return true;
	error_format(err, "could not write a kernel file: %s", strerror(errno));
	if (*fd >= 0)
		close(*fd);
	return false;
}

/* The content is followed by a zero byte, which its size leaves out. */
static bool
read_file(int fd, Image *content, Error *err)
{
	struct stat status;

	if (fstat(fd, &status) < 0 ||
		(content->data = calloc(status.st_size + 1, 1)) == NULL)
		return error_no_memory(err);
	content->size_bytes = status.st_size;
	if (pread(fd, content->data, status.st_size, 0) == status.st_size)
		return true;
	free(content->data);
	return error_set(err, "could not read the C compiler's output");
}

/* Quotes the first error, or else the first line. */
static bool
compiler_failed(int messages_fd, Error *err)
{
	Image		messages;
	const char *line;

	if (!read_file(messages_fd, &messages, err))
		return false;
	line = strstr(messages.data, "error: ");
	if (line == NULL)
		line = messages.data;
	error_format(err, "the C compiler failed: %.*s", (int) strcspn(line, "\n"), line);
	free(messages.data);
	return false;
}

static bool
run_compiler(const char *const argv[], const char *input, Image *output, Error *err)
{
	int	  fds[3];
	int	  nfiles = 0;
	pid_t pid;
	bool  ok;

	while (nfiles < 3 && create_file(input, nfiles == STDIN_FILENO ? strlen(input) : 0,
									 &fds[nfiles], err))
		nfiles++;
	ok = nfiles == 3 && process_start(argv, fds, &pid, err) &&
		 (process_wait(pid) == 0 || compiler_failed(fds[STDERR_FILENO], err)) &&
		 read_file(fds[STDOUT_FILENO], output, err);
	while (nfiles > 0)
		close(fds[--nfiles]);
	return ok;
}

static bool
cpu_compile(const char *source, Effort effort, Image *image, Error *err)
{
	const char *const argv[] = {CC,
								effort == EFFORT_LEAST ? "-O1" : "-O3",
								"-shared",
								"-fPIC",
								"-pipe",
								"-nostartfiles",
								"-x",
								"c",
								"-",
								"-lm",
								"-o/proc/self/fd/1",
								NULL};

	return run_compiler(argv, source, image, err);
}

static void
cpu_unload(DeviceKernel *kernel)
{
	if (kernel->library != NULL)
		dlclose(kernel->library);
	close(kernel->fd);
	free(kernel);
}

static bool
cpu_load(const Image *image, DeviceKernel **result, Error *err)
{
	DeviceKernel *kernel = calloc(1, sizeof(DeviceKernel));
	char		  path[32];

	if (kernel == NULL)
		return error_no_memory(err);
	if (!create_file(image->data, image->size_bytes, &kernel->fd, err))
	{
		free(kernel);
		return false;
	}
	snprintf(path, sizeof(path), "/proc/self/fd/%d", kernel->fd);
	kernel->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	if (kernel->library != NULL)
		kernel->entry = dlsym(kernel->library, "run_kernel");
	if (kernel->entry == NULL)
	{
		error_format(err, "could not load a kernel: %s", dlerror());
		cpu_unload(kernel);
		return false;
	}
	*result = kernel;
	return true;
}

static bool
cpu_run(const Launch *launch, KernelResult *result, Error *err)
{
	KernelJob job = launch->job;

	job.results = (DeviceAddr) result;
	if (result != NULL)
		ir_result_init(launch->plan, result);
	launch->kernel->entry(&job, launch->args);
	return true;
}

static bool
cpu_copy_in(DeviceAddr to, const void *from, size_t size_bytes, Error *err)
{
	memcpy((void *) to, from, size_bytes);
	return true;
}

static bool
cpu_copy_out(void *to, DeviceAddr from, size_t size_bytes, Error *err)
{
	memcpy(to, (const void *) from, size_bytes);
	return true;
}

static bool
cpu_pin(void *memory, size_t size_bytes, Error *err)
{
	return true;
}

static bool
cpu_succeed(Error *err)
{
	return true;
}

bool
cpu_open(const EngineConfig *config, Error *err)
{
	/* The predefined macros name the compiler's version and the instruction set. */
	const char *const argv[] = {CC, "-O3", "-dM", "-E", "-x", "c", "-", NULL};
	Image			  macros;

	if (!run_compiler(argv, "", &macros, err))
		return false;

	device = (Device){
		.name = "cpu",
		.skeleton = source_skeleton_cpu,
		.compiler = macros.data,
		.memory_bytes = host_memory() / MEMORY_SHARE,
		.cpu_threads = config->cpu_threads > 0 ? config->cpu_threads : host_cores(),
		.attach = cpu_succeed,
		.pin = cpu_pin,
		.allocate_host = cpu_allocate,
		.release_host = cpu_release,
		.allocate = cpu_allocate,
		.copy_in = cpu_copy_in,
		.clear = cpu_clear,
		.wait = cpu_succeed,
		.copy_out = cpu_copy_out,
		.release = cpu_release,
		.trim = cpu_trim,
		.compile = cpu_compile,
		.load = cpu_load,
		.unload = cpu_unload,
		.run = cpu_run,
		.run_task = cpu_run_task,
		.run_side_task = cpu_run_side_task,
		.is_usable = cpu_succeed,
	};
	return true;
}
