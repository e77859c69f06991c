/*
 * kernel_store.h
 *	  Compiled kernels on disk.
 */
#ifndef GPUQ6_KERNEL_STORE_H
#define GPUQ6_KERNEL_STORE_H

#include "device/device.h"

#define KERNEL_DIRECTORY ENGINE_DIRECTORY "/kernels"

/* A file is this header, the row logic with its final zero byte, and the image. */
typedef struct KernelFile
{
	uint64_t checksum;	/* of all that follows it */
	uint64_t toolchain; /* a hash of the handwritten source and the compiler */
	uint64_t logic_bytes;
	uint64_t image_bytes;
	char	 content[];
} KernelFile;

extern KernelFile *kernel_file_read(const char *path);

extern bool kernel_store_fetch(const char *row_logic, Image *image);
extern bool kernel_store_save(const char *row_logic, const Image *image, Error *err);
extern void kernel_store_prune(void);

#endif /* GPUQ6_KERNEL_STORE_H */
