/*
 * pass.c
 *	  One pipeline's kernel, made ready for one source.
 *
 * The number of groups is only a guess.  A table that is too small fills early, unless
 * the groups come in order, and then the kernel stops early too.  So the first table is
 * never large, and each further one is eight times the last.
 */
#include "engine/pass.h"

#include <stdlib.h>

#define MIN_FIRST_GROUPS 8192
#define MAX_FIRST_GROUPS 2000000
#define GROWTH 8

#define WARP_THREADS 32

/* Keeps room in a block's cache for many more groups than were expected. */
#define MIN_CACHED_GROUPS 256
#define CACHED_PER_EXPECTED 4

/*
 * Has the kernel built, for which the caller then waits.  The pass must be destroyed
 * whether or not this succeeds.
 */
bool
pass_init(Pass *pass, Query *query, const IrPipeline *pipeline,
		  const ColumnFormat *columns, Error *err)
{
	const Request *request = &query->request;
	Inputs	inputs = {query_plan(query), pipeline, columns, request->array_formats,
					  request->args};
	Variant variant;

	memset(pass, 0, offsetof(Pass, args));
	pass->query = query;
	pass->pipeline = pipeline;
	pass->has_layout = pipeline->nkeys > 0 || pipeline->sink == IR_SINK_RANK;
	if (pass->has_layout)
	{
		domain_derive(&inputs, &pass->domain);
		layout_create(&pass->domain, false, &pass->layout);
	}
	variant_init(&variant, &inputs, pass->has_layout ? &pass->layout : NULL);
	pass->kernel = kernel_acquire(&request->shape, &variant, err);
	return pass->kernel != NULL;
}

static bool
bind_array(Pass *pass, int number, KernelArray *array, Error *err)
{
	const Query	  *query = pass->query;
	const IrArray *declared = &query_plan(query)->arrays[number];

	if (declared->column != IR_NONE)
	{
		pass->mirrors[number] =
			dictionary_mirror(query->cache.dictionaries[declared->column], array, err);
		return pass->mirrors[number] != NULL;
	}
	*array = query->request.arrays[number];
	array->data += query->arrays;
	if (declared->type == IR_TYPE_STRINGS)
		array->base.low += query->arrays;
	return true;
}

/* Gets the kernel's code and its Args, once it has been built. */
bool
pass_load(Pass *pass, QueryStats *stats, Error *err)
{
	const IrCounts *counts = &query_plan(pass->query)->counts;
	KernelArray	   *arrays = (KernelArray *) &pass->args[counts->nargs + 1];
	GroupKey	   *keys = (GroupKey *) &arrays[counts->narrays + 1];

	memcpy(pass->args, pass->query->request.args, counts->nargs * sizeof(Wide));
	memcpy(keys, pass->layout.keys, pass->pipeline->nkeys * sizeof(GroupKey));
	for (int i = 0; i < counts->narrays; i++)
	{
		if (!bind_array(pass, i, &arrays[i], err))
			return false;
	}
	return kernel_result(pass->kernel, &pass->code, stats, err);
}

void
pass_destroy(Pass *pass)
{
	for (int i = 0; i < query_plan(pass->query)->counts.narrays; i++)
		mirror_release(pass->mirrors[i]);
	if (pass->kernel != NULL)
		kernel_release(pass->kernel);
}

bool
pass_launch(const Pass *pass, const KernelJob *job, KernelResult *result, Error *err)
{
	Launch launch = {.kernel = pass->code,
					 .job = *job,
					 .args = pass->args,
					 .plan = query_plan(pass->query)};

	return device.run(&launch, result, err);
}

/* As many as leave a GPU's cache room for the groups; see cuda/sink_groups_cuda.cuh. */
static uint32_t
count_replicas(const GroupTable *table, uint64_t expected)
{
	const GroupLayout *layout = &table->header.layout;
	uint64_t		   nplaces =
		op_greater(uint64_t, CACHED_PER_EXPECTED * expected, MIN_CACHED_GROUPS);
	uint32_t nreplicas = WARP_THREADS;

	if (layout_has_few_groups(layout))
		nplaces = table->on_device.nslots;
	while (nreplicas > 1 &&
		   nreplicas * nplaces > (uint64_t) CACHE_ENTRIES(layout->cell_words))
		nreplicas /= 2;
	return nreplicas;
}

/* NULL if it fails.  The table's report may have any fault but FAULT_FULL. */
static GroupTable *
make_groups(const Pass *pass, KernelJob *job, uint64_t nrows, Error *err)
{
	const QueryRequest *request = pass->query->request.header;
	uint64_t guess = pass->pipeline->sink == IR_SINK_SET ? request->expected_distinct
														 : request->expected_groups;
	uint64_t ngroups = op_greater(
		uint64_t, op_lesser(uint64_t, guess, MAX_FIRST_GROUPS), MIN_FIRST_GROUPS);
	uint64_t passing = ir_reads_tables(pass->pipeline)
						   ? (uint64_t) (request->passing_share * nrows)
						   : nrows;

	for (ngroups = op_lesser(uint64_t, ngroups, nrows); ngroups < MAX_GROUP_SLOTS;)
	{
		GroupTable *table = groups_create(&pass->domain, &pass->layout,
										  groups_slots_for(ngroups), passing, err);

		if (table == NULL)
			return NULL;
		table->domain.nrows = table->max_count = nrows;
		job->groups = table->on_device;
		job->nreplicas = count_replicas(table, op_lesser(uint64_t, guess, nrows));
		if (!pass_launch(pass, job, NULL, err) || !groups_read_report(table, err))
		{
			groups_free(table);
			return NULL;
		}
		if (table->header.report.faults != FAULT_FULL)
			return table;

		/* There cannot be more groups than rows, but there can be long chains. */
		ngroups = op_greater(
			uint64_t, table->on_device.nslots,
			op_lesser(uint64_t, table->on_device.nslots / 2 * GROWTH, nrows));
		guess = ngroups;
		groups_free(table);
		if (!query_is_scanning(pass->query))
			break;
	}
	error_format(err, "the query has too many groups");
	return NULL;
}

/*
 * Runs the kernel over at most "nrows" rows, and merges what it makes into the
 * query.
 */
void
pass_run(const Pass *pass, KernelJob job, uint64_t nrows)
{
	Query		*query = pass->query;
	KernelResult result;
	GroupTable	*groups;
	Error		 err;

	if (!pass->has_layout)
	{
		if (pass_launch(pass, &job, &result, &err))
			query_merge(query, &result);
		else
			query_fail(query, &err);
	}
	else if (nrows > MAX_GROUPED_ROWS)
		query_fail(query, &(Error){"the query has too many rows to group"});
	else if ((groups = make_groups(pass, &job, nrows, &err)) == NULL)
		query_fail(query, &err);
	else if (groups->header.report.faults == 0)
		query_merge_groups(query, pass->pipeline, groups);
	else
	{
		query_fault(query, groups->header.report.faults & ~FAULT_FULL);
		groups_free(groups);
	}
}
