/*
 * request.h
 *	  A QUERY message, checked and taken apart.
 */
#ifndef GPUQ6_REQUEST_H
#define GPUQ6_REQUEST_H

#include "engine/kernels.h"

/* What a query wants of one table. */
typedef struct TableAccess
{
	const TableRequest *header;
	const ColumnKey	   *columns;
	const View		   *view;  /* the query's */
	bool				scans; /* or only loads */
} TableAccess;

/* All pointers but "tables" point into the message. */
typedef struct Request
{
	const QueryRequest	*header;
	Shape				 shape;
	const Wide			*args;
	const Wide			*sets;
	const uint32_t		*places;   /* of the sides */
	const ColumnProfile *profiles; /* see ir_stored() */
	const View			*view;
	uint32_t			 ntables;
	TableAccess			*tables; /* malloc'd */

	/* The arrays that came with it.  Their addresses count from "array_bytes". */
	const char	*array_bytes;
	size_t		 arrays_size;
	KernelArray	 arrays[IR_MAX_ARRAYS];
	ColumnFormat array_formats[IR_MAX_ARRAYS];
} Request;

/* Whether the pipeline has to run before grouping sets are made of its groups. */
static inline bool
request_feeds_sets(const IrPlan *plan, const IrPipeline *pipeline)
{
	return ir_reads_rows(pipeline) ? pipeline->sink != IR_SINK_PARTIAL
								   : ir_source(plan, pipeline)->sink == IR_SINK_PARTIAL;
}

extern bool request_read(const WireHeader *message, Request *request);

#endif /* GPUQ6_REQUEST_H */
