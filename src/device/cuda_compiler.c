/*
 * cuda_compiler.c
 *	  Compiling kernels with NVRTC, which needs no GPU.
 *
 * The result is machine code for one architecture, so the driver has nothing
 * left to compile and may be older than the toolkit.
 */
#include "device/cuda_compiler.h"

#include <cuda.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/library.h"

#define NVRTC_FUNCTIONS(X) \
	X(nvrtcCompileProgram) \
	X(nvrtcCreateProgram) \
	X(nvrtcDestroyProgram) \
	X(nvrtcGetCUBIN) \
	X(nvrtcGetCUBINSize) \
	X(nvrtcGetErrorString) \
	X(nvrtcGetProgramLog) \
	X(nvrtcGetProgramLogSize) \
	X(nvrtcVersion)

static struct
{
	NVRTC_FUNCTIONS(LIBRARY_POINTER)
} nvrtc;

static char architecture_option[32];
static char block_option[32];

/* clang-format off */
static const char *const options[] = {
	architecture_option, block_option, "--device-int128", "--fmad=false", "-w",
#if CUDA_VERSION >= 13000
	/* The engine has its own cache.  The last is for haste, and saves a fifth. */
	"--no-cache", "--minimal", "--Ofast-compile=min",
#endif
};

#define NOPTIONS(in_haste) (sizeof(options) / sizeof(*options) - (CUDA_VERSION >= 13000 && !(in_haste)))
/* clang-format on */

/*
 * "architecture" is a compute capability, such as 90.  Returns text that names
 * the compiler and its options, or NULL.
 */
const char *
cuda_compiler_open(int architecture, int block_threads, Error *err)
{
	static const char *const names[] = {NVRTC_FUNCTIONS(LIBRARY_NAME) NULL};
	static char				 description[256];
	char					 file[32];
	int						 major = 0;
	int						 minor = 0;

	snprintf(file, sizeof(file), "libnvrtc.so.%d", CUDA_VERSION / 1000);
	if (!library_open(file, names, &nvrtc, err))
		return NULL;
	nvrtc.nvrtcVersion(&major, &minor);

	snprintf(architecture_option, sizeof(architecture_option), "-arch=sm_%d",
			 architecture);
	snprintf(block_option, sizeof(block_option), "-DBLOCK_THREADS=%d", block_threads);
	snprintf(description, sizeof(description), "NVRTC %d.%d", major, minor);
	for (size_t i = 0; i < NOPTIONS(true); i++)
	{
		size_t length = strlen(description);

		snprintf(description + length, sizeof(description) - length, " %s", options[i]);
	}
	return description;
}

static void
describe_failure(nvrtcProgram program, nvrtcResult code, Error *err)
{
	size_t size_bytes = 0;
	char  *log;

	nvrtc.nvrtcGetProgramLogSize(program, &size_bytes);
	log = calloc(size_bytes + 1, 1);
	if (log != NULL)
		nvrtc.nvrtcGetProgramLog(program, log);
	error_format(err, "could not compile a kernel: %s: %s",
				 nvrtc.nvrtcGetErrorString(code), log != NULL ? log : "");
	free(log);
}

bool
cuda_compile(const char *source, Effort effort, Image *image, Error *err)
{
	nvrtcProgram program;
	nvrtcResult	 code;

	if (nvrtc.nvrtcCreateProgram(&program, source, "kernel.cu", 0, NULL, NULL) !=
		NVRTC_SUCCESS)
		return error_no_memory(err);

	image->data = NULL;
	code = nvrtc.nvrtcCompileProgram(program, NOPTIONS(effort != EFFORT_FULL), options);
	if (code == NVRTC_SUCCESS)
		code = nvrtc.nvrtcGetCUBINSize(program, &image->size_bytes);
	if (code == NVRTC_SUCCESS)
	{
		image->data = malloc(image->size_bytes);
		code = image->data != NULL ? nvrtc.nvrtcGetCUBIN(program, image->data)
								   : NVRTC_ERROR_OUT_OF_MEMORY;
	}
	if (code != NVRTC_SUCCESS)
	{
		describe_failure(program, code, err);
		free(image->data);
	}
	nvrtc.nvrtcDestroyProgram(&program);
	return code == NVRTC_SUCCESS;
}
