/*
 * codes.h
 *	  Arrays of codes on the host.
 */
#ifndef GPUQ6_CODES_H
#define GPUQ6_CODES_H

#include "common/segment.h"

typedef struct Codes
{
	const void *data;
	uint32_t	count;
	int			width;
	int128_t	base;
} Codes;

extern void codes_summarize(const Codes *codes, Summary *summary);
extern void codes_copy(const Codes *from, void *to, int width, int128_t base);

#endif /* GPUQ6_CODES_H */
