/*
 * request.c
 *	  A QUERY message, checked and taken apart.
 */
#include "engine/request.h"

#include <stdlib.h>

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
read_strings(WireReader *in, Request *request, int number)
{
	Strings strings;

	if (!strings_read(in, &strings))
		return false;
	request->arrays[number] =
		(KernelArray){(const char *) strings.offsets - request->array_bytes,
					  strings.count,
					  {strings.bytes - request->array_bytes}};
	return true;
}

static bool
read_numbers(WireReader *in, Request *request, int number, IrType type)
{
	const ArrayHeader *header = wire_take(in, ArrayHeader, 1);
	const char		  *elements;

	if (header == NULL || !summary_is_valid(&header->summary) ||
		header->width > sizeof(Wide) || __builtin_popcount(header->width) != 1 ||
		(type == IR_TYPE_BOUNDS && header->width != sizeof(int64_t)))
		return false;
	elements = wire_take(in, char, (header->count + (size_t) 1) * header->width);
	if (elements == NULL)
		return false;
	request->arrays[number] =
		(KernelArray){elements - request->array_bytes, header->count,
					  wide_from(summary_base(&header->summary))};
	request->array_formats[number] =
		(ColumnFormat){header->summary, (int) header->width};
	if (type == IR_TYPE_BOUNDS)
		request->array_formats[number].summary = (Summary){.range = {0, header->count}};
	return true;
}

static bool
read_arrays(WireReader *in, Request *request)
{
	const IrPlan *plan = &request->shape.plan;
	bool		  ok = true;

	request->array_bytes = in->data;
	for (int i = 0; ok && i < plan->counts.narrays; i++)
	{
		if (plan->arrays[i].type != IR_TYPE_STRINGS)
			ok = read_numbers(in, request, i, plan->arrays[i].type);
		else if (plan->arrays[i].column == IR_NONE)
			ok = read_strings(in, request, i);
	}
	request->arrays_size = in->data - request->array_bytes;
	return ok;
}

/* Each must differ from the others, and be like that of the first table. */
static bool
columns_are_valid(const Request *request, const ColumnKey *columns)
{
	const ColumnKey *first = request->tables[0].columns;

	for (int i = 0; i < request->shape.plan.counts.ncolumns; i++)
	{
		if (columns[i].scale != request->profiles[i].scale ||
			memcmp(&columns[i].dictionary, &first[i].dictionary,
				   sizeof(DictionaryKey)) != 0)
			return false;
		for (int j = 0; j < i; j++)
		{
			if (columns_are_alike(&columns[i], &columns[j]))
				return false;
		}
	}
	return true;
}

static bool
read_table(WireReader *in, const Request *request, TableAccess *table)
{
	table->scans = ir_scans(&request->shape.plan);
	table->header = wire_take(in, TableRequest, 1);
	if (table->header == NULL)
		return false;
	table->columns = wire_take(in, ColumnKey, request->shape.plan.counts.ncolumns);
	table->view = request->view;
	return !in->overrun && memchr(table->header->path, '\0', TABLE_PATH_SIZE) != NULL &&
		   columns_are_valid(request, table->columns);
}

/* With grouping sets, the first key of the groups that go into them must be zero. */
static bool
sets_are_valid(const Request *request)
{
	const IrPlan *plan = &request->shape.plan;
	bool		  valid = true;

	for (int i = 0; request->header->nsets > 0 && i < plan->counts.npipelines; i++)
	{
		const IrPipeline *pipeline = &plan->pipelines[i];
		const IrExpr	 *first = pipeline->nkeys > 0
									  ? &plan->exprs[plan->keys[pipeline->first_key].value]
									  : NULL;

		valid &= !request_feeds_sets(plan, pipeline) ||
				 (first != NULL && first->op == IR_CONST &&
				  wide_value(plan->consts[first->operand[0]]) == 0);
	}
	return valid;
}

/* A plan reads either tables or its first side. */
static bool
sources_are_valid(const Request *request)
{
	const IrPlan *plan = &request->shape.plan;
	bool valid = request->ntables > 0 || (ir_scans(plan) && plan->counts.ncolumns == 0);

	for (int i = 0; i < plan->counts.npipelines; i++)
		valid &= !ir_reads_rows(&plan->pipelines[i]) ||
				 ir_reads_tables(&plan->pipelines[i]) == (request->ntables > 0);
	for (int i = 0; i < plan->counts.nsides; i++)
		valid &= request->places[i] <= PLACE_STREAMED;
	if (request->header->flags & QUERY_INDEXES_SIDE)
		valid &= ir_makes_side(plan) &&
				 plan->pipelines[plan->counts.npipelines - 1].nkeys > 0;
	return valid && request->header->place < MAX_SIDE_PLACES &&
		   request->header->nstreamed <= MAX_SIDE_ROWS;
}

/* "request" must be zeroed.  The caller frees request->tables, whatever the result. */
bool
request_read(const WireHeader *message, Request *request)
{
	WireReader		in = wire_open(message);
	const IrCounts *counts = &request->shape.plan.counts;
	uint32_t		ntables;

	request->header = wire_take(&in, QueryRequest, 1);
	request->shape.bytes = in.data;
	if (request->header == NULL || !ir_read(&in, &request->shape.plan))
		return false;
	request->shape.size_bytes = in.data - request->shape.bytes;

	request->args = wire_take(&in, Wide, counts->nargs);
	request->sets = wire_take(&in, Wide, request->header->nsets);
	request->places = wire_take(&in, uint32_t, counts->nsides);
	if (!read_arrays(&in, request))
		return false;
	request->profiles = wire_take(&in, ColumnProfile, ir_nstored(counts));
	request->view = wire_take(&in, View, 1);

	ntables = request->ntables = request->header->ntables;
	if (in.overrun || ntables > in.left_bytes / sizeof(TableRequest) ||
		(request->tables = calloc(ntables + 1, sizeof(TableAccess))) == NULL)
		return false;
	for (uint32_t i = 0; i < ntables; i++)
	{
		if (!read_table(&in, request, &request->tables[i]))
			return false;
	}
	return in.left_bytes == 0 && request->header->passing_share >= 0 &&
		   request->header->passing_share <= 1 && args_are_valid(request) &&
		   sets_are_valid(request) && sources_are_valid(request);
}
