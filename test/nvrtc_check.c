/*
 * nvrtc_check.c
 *	  Compiles with NVRTC the kernels that a run on the cpu device has left.
 *
 * The row logic is the same for both devices, so this finds text that is C but
 * not CUDA C++, and mistakes in the GPU's skeleton, on a machine without a GPU.
 */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "device/cuda_compiler.h"
#include "engine/kernel_store.h"

#ifdef HAVE_CUDA

#define ARCHITECTURE 90
#define BLOCK_THREADS 256

static bool
check_source(const char *row_logic, const char *skeleton, Error *err)
{
	char *source = device_source(row_logic, skeleton);
	Image image;
	bool  ok =
		 source != NULL ? cuda_compile(source, true, &image, err) : error_no_memory(err);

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
check_directory(const char *directory)
{
	char   pattern[4096];
	glob_t files;
	Error  err;
	size_t nfailed = 0;

	snprintf(pattern, sizeof(pattern), "%s/*", directory);
	if (glob(pattern, 0, NULL, &files) != 0)
	{
		fprintf(stderr, "no kernels in %s\n", directory);
		return EXIT_FAILURE;
	}
	if (cuda_compiler_open(ARCHITECTURE, BLOCK_THREADS, &err) == NULL ||
		!check_source("", source_tasks_cuda, &err) ||
		!check_source("", source_side_tasks_cuda, &err))
	{
		fprintf(stderr, "%s\n", err.message);
		return EXIT_FAILURE;
	}
	for (size_t i = 0; i < files.gl_pathc; i++)
	{
		if (!check_file(files.gl_pathv[i], &err))
		{
			fprintf(stderr, "%s: %s\n", files.gl_pathv[i], err.message);
			nfailed++;
		}
	}
	printf("NVRTC: %zu passed, %zu failed\n", files.gl_pathc - nfailed, nfailed);
	globfree(&files);
	return nfailed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

#else

static int
check_directory(const char *directory)
{
	printf("NVRTC: skipped, since gpuq6 was built without the CUDA toolkit\n");
	return EXIT_SUCCESS;
}

#endif

int
main(int argc, char **argv)
{
	if (argc != 2)
	{
		fprintf(stderr, "usage: %s KERNEL_DIRECTORY\n", argv[0]);
		return EXIT_FAILURE;
	}
	return check_directory(argv[1]);
}
