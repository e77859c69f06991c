/*
 * mirror.h
 *	  A copy on the device of a list of strings that only grows.
 */
#ifndef GPUQ6_MIRROR_H
#define GPUQ6_MIRROR_H

#include "common/protocol.h"

typedef struct Mirror Mirror;

extern Mirror *mirror_update(Mirror **current, const Strings *strings,
							 KernelArray *array, Error *err);
extern size_t  mirror_size(const Mirror *mirror);
extern void	   mirror_release(Mirror *mirror);

#endif /* GPUQ6_MIRROR_H */
