/*
 * cuda_compiler.h
 *	  Compiling kernels with NVRTC, which needs no GPU.
 */
#ifndef GPUQ6_CUDA_COMPILER_H
#define GPUQ6_CUDA_COMPILER_H

#include "device/device.h"

extern const char *cuda_compiler_open(int architecture, int block_threads, Error *err);
extern bool cuda_compile(const char *source, Effort effort, Image *image, Error *err);

#endif /* GPUQ6_CUDA_COMPILER_H */
