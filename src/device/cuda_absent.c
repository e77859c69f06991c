/*
 * cuda_absent.c
 *	  Takes the place of cuda.c in a build without the CUDA toolkit.
 */
#include "device/device.h"

bool
cuda_open(const EngineConfig *config, Error *err)
{
	return error_set(err, "gpuq6 was built without the CUDA toolkit");
}
