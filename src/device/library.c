/*
 * library.c
 *	  Calling NVIDIA's libraries without linking to them.
 */
#include "device/library.h"

#include <dlfcn.h>
#include <string.h>

/* Fills a structure with one pointer for each of "names", which ends in NULL. */
bool
library_open(const char *file, const char *const names[], void *pointers, Error *err)
{
	void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);

	if (library == NULL)
		return error_set(err, "%s", dlerror());
	for (size_t i = 0; names[i] != NULL; i++)
	{
		void *function = dlsym(library, names[i]);

		if (function == NULL)
			return error_set(err, "%s", dlerror());
		memcpy((char *) pointers + i * sizeof(function), &function, sizeof(function));
	}
	return true;
}
