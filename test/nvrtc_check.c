/*
 * nvrtc_check.c
 *	  Compiles with NVRTC the kernels that a run on the cpu device has left.
 *
 * The row logic is the same for both devices, so this finds text that is C but
 * not CUDA C++, and mistakes in the GPU's skeleton, on a machine without a GPU.
 */
#include <stdio.h>
#include <stdlib.h>

#include "device/cuda_compiler.h"
#include "engine/kernel_store.h"

#ifdef HAVE_CUDA

#include <cuda.h>

#define BLOCK_THREADS 256

/* One of each generation that the toolkit supports.  The kernels take them in turn. */
static const int architectures[] = {
#if CUDA_VERSION < 13000
	50,	 60,  70,
#endif
#if CUDA_VERSION >= 12080
	100, 120,
#endif
	75,	 80,  89, 90};

#define NARCHITECTURES ((int) (sizeof(architectures) / sizeof(*architectures)))

static bool
choose_architecture(int turn, Error *err)
{
	return cuda_compiler_open(architectures[turn % NARCHITECTURES], BLOCK_THREADS,
							  err) != NULL;
}

static bool
check_source(const char *row_logic, const char *skeleton, Error *err)
{
	char *source = device_source(row_logic, skeleton);
	Image image;
	bool  ok = source != NULL ? cuda_compile(source, EFFORT_SIMPLE, &image, err)
							  : error_no_memory(err);

	if (ok)
		free(image.data);
	free(source);
	return ok;
}

static bool
check_file(const char *path, Error *err)
{
	KernelFile *file = kernel_file_read(path);
	bool ok = file != NULL ? check_source(file->content, source_skeleton_cuda, err)
						   : error_set(err, "could not read the file");

	free(file);
	return ok;
}

static int
check_files(char **paths, int count)
{
	Error err;
	int	  nfailed = 0;

	for (int i = 0; i < NARCHITECTURES; i++)
	{
		if (!choose_architecture(i, &err) ||
			!check_source("", source_tasks_cuda, &err) ||
			!check_source("", source_side_tasks_cuda, &err))
		{
			fprintf(stderr, "%s\n", err.message);
			return EXIT_FAILURE;
		}
	}
	for (int i = 0; i < count; i++)
	{
		if (!choose_architecture(i, &err) || !check_file(paths[i], &err))
		{
			fprintf(stderr, "%s: %s\n", paths[i], err.message);
			nfailed++;
		}
	}
	printf("NVRTC: %d passed, %d failed\n", count - nfailed, nfailed);
	return nfailed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

#else

static int
check_files(char **paths, int count)
{
	printf("NVRTC: skipped, since gpuq6 was built without the CUDA toolkit\n");
	return EXIT_SUCCESS;
}

#endif

int
main(int argc, char **argv)
{
	if (argc < 2)
	{
		fprintf(stderr, "usage: %s KERNEL_FILE...\n", argv[0]);
		return EXIT_FAILURE;
	}
	return check_files(argv + 1, argc - 1);
}
