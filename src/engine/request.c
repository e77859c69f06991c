/*
 * request.c
 *	  A QUERY message, checked and taken apart.
 */
#include "engine/request.h"

/* A comparison may need the first integer beyond all values. */
static bool
args_are_valid(const Request *request)
{
	for (int i = 0; i < request->shape.plan.counts.nargs; i++)
	{
		int128_t value = wide_value(request->args[i]);

		if (value > VALUE_MAX + 1 || value < -VALUE_MAX - 1)
			return false;
	}
	return true;
}

static bool
columns_are_distinct(const Request *request)
{
	const ColumnKey *columns = request->columns;

	for (int i = 0; i < request->shape.plan.counts.ncolumns; i++)
	{
		for (int j = 0; j < i; j++)
		{
			if (columns[i].attnum == columns[j].attnum &&
				columns[i].encoding == columns[j].encoding)
				return false;
		}
	}
	return true;
}

static bool
runs_cover_table(const Request *request)
{
	uint64_t left = segment_count(request->header->npages);

	for (uint32_t i = 0; i < request->header->nruns; i++)
	{
		if (request->runs[i].nsegments > left)
			return false;
		left -= request->runs[i].nsegments;
	}
	return left == 0;
}

bool
request_read(const WireHeader *message, Request *request)
{
	WireReader		in = wire_open(message);
	const IrCounts *counts = &request->shape.plan.counts;

	request->header = wire_take(&in, QueryRequest, 1);
	request->shape.bytes = in.data;
	if (request->header == NULL || !ir_read(&in, &request->shape.plan))
		return false;
	request->shape.size_bytes = in.data - request->shape.bytes;

	request->args = wire_take(&in, Wide, counts->nargs);
	request->columns = wire_take(&in, ColumnKey, counts->ncolumns);
	request->runs = wire_take(&in, VisibleRun, request->header->nruns);

	return !in.overrun && in.left_bytes == 0 &&
		   memchr(request->header->path, '\0', TABLE_PATH_SIZE) != NULL &&
		   args_are_valid(request) && columns_are_distinct(request) &&
		   runs_cover_table(request);
}
