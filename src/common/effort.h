/*
 * effort.h
 *	  How hard a compiler should work on a kernel.
 */
#ifndef GPUQ6_EFFORT_H
#define GPUQ6_EFFORT_H

typedef enum Effort
{
	EFFORT_FULL,
	EFFORT_SIMPLE, /* it only compares, adds and multiplies */
	EFFORT_LEAST   /* it is so long that optimizing could take minutes */
} Effort;

#endif /* GPUQ6_EFFORT_H */
