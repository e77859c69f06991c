/*
 * request.h
 *	  A QUERY message, checked and taken apart.
 */
#ifndef GPUQ6_REQUEST_H
#define GPUQ6_REQUEST_H

#include "engine/kernels.h"

/* Everything points into the message. */
typedef struct Request
{
	const QueryRequest *header;
	Shape				shape;
	const Wide		   *args;
	const ColumnKey	   *columns;
	const VisibleRun   *runs;
} Request;

extern bool request_read(const WireHeader *message, Request *request);

#endif /* GPUQ6_REQUEST_H */
