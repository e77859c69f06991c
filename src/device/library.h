/*
 * library.h
 *	  Calling NVIDIA's libraries without linking to them.
 *
 * A library is described by a macro that applies its argument to each function
 * needed.  The vendor's header supplies the types, and any versioned names.
 */
#ifndef GPUQ6_LIBRARY_H
#define GPUQ6_LIBRARY_H

#include <stddef.h>

#include "common/error.h"

#define QUOTE(token) #token

/* A member of a structure of function pointers, and its name. */
#define LIBRARY_POINTER(function) __typeof__(function) *function;
#define LIBRARY_NAME(function) QUOTE(function),

extern bool library_open(const char *file, const char *const names[], void *pointers,
						 Error *err);

#endif /* GPUQ6_LIBRARY_H */
