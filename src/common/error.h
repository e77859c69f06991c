/*
 * error.h
 *	  How code without ereport() says what went wrong.
 */
#ifndef GPUQ6_ERROR_H
#define GPUQ6_ERROR_H

#include <stdbool.h>

#define ERROR_MESSAGE_SIZE 256

typedef struct Error
{
	char message[ERROR_MESSAGE_SIZE];
} Error;

extern void error_format(Error *err, const char *format, ...)
	__attribute__((format(__printf__, 2, 3)));

/* Both yield false, for "return error_set(...)". */
#define error_set(err, ...) (error_format(err, __VA_ARGS__), false)
#define error_no_memory(err) error_set(err, "the engine is out of memory")

#endif /* GPUQ6_ERROR_H */
