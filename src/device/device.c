/*
 * device.c
 *	  Choosing the device, and what both kinds have in common.
 */
#include "device/device.h"

#include <stdio.h>

Device device;

bool
device_open(const EngineConfig *config, Error *err)
{
	return config->device == DEVICE_CPU ? cpu_open(config, err)
										: cuda_open(config, err);
}

/* Allocates memory and starts to fill it.  The caller still has to wait. */
bool
device_upload(const void *data, size_t size_bytes, DeviceAddr *addr, Error *err)
{
	*addr = 0;
	if (size_bytes == 0)
		return true;
	if (!device.allocate(size_bytes, addr, err))
		return false;
	if (!device.copy_in(*addr, data, size_bytes, err))
	{
		device.release(*addr);
		*addr = 0;
		return false;
	}
	return true;
}

/* A kernel's whole text, malloc'd; NULL if out of memory. */
char *
device_source(const char *row_logic, const char *skeleton)
{
	char *source;

	return asprintf(&source, "%s%s%s", source_prelude, row_logic, skeleton) < 0
			   ? NULL
			   : source;
}
