/*
 * error.c
 *	  How code without ereport() says what went wrong.
 */
#include "common/error.h"

#include <stdarg.h>
#include <stdio.h>

void
error_format(Error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(err->message, sizeof(err->message), format, args);
	va_end(args);
}
