/*
 * sinks.c
 *	  Giving a pass somewhere to put its rows, and adding those to the query.
 *
 * The number of groups is only a guess.  A table that is too small fills early, unless
 * the groups come in order, and then the kernel stops early too.  So the first table is
 * never large, and each further one is eight times the last.
 */
#include "engine/sinks.h"

#define MIN_FIRST_GROUPS 8192
#define MAX_FIRST_GROUPS 2000000
#define GROWTH 8

/* Keeps room in a block's cache for many more groups than were expected. */
#define MIN_CACHED_GROUPS 256
#define CACHED_PER_EXPECTED 4

/*
 * A side's first size is this many times the guess; one that is too small costs a scan.
 */
#define SIDE_ROOM 4
#define MIN_FIRST_ROWS (1 << 20)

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

static uint64_t
guess_groups(const Pass *pass)
{
	const QueryRequest *request = pass->query->request.header;

	return pass->pipeline->sink == IR_SINK_SET		 ? request->expected_distinct
		   : pass->pipeline->sink == IR_SINK_PARTIAL ? request->expected_partial
													 : request->expected_groups;
}

/* NULL if it fails.  The table's report may have any fault but FAULT_FULL. */
static GroupTable *
make_groups(const Pass *pass, KernelJob *job, uint64_t nscanned, Error *err)
{
	uint64_t nrows = pass_most_rows(pass, nscanned);
	uint64_t guess = guess_groups(pass);
	uint64_t ngroups = op_greater(
		uint64_t, op_lesser(uint64_t, guess, MAX_FIRST_GROUPS), MIN_FIRST_GROUPS);
	uint64_t passing =
		ir_reads_rows(pass->pipeline)
			? (uint64_t) (pass->query->request.header->passing_share * nscanned)
			: nscanned;
	uint64_t nsteps;

	for (ngroups = op_lesser(uint64_t, ngroups, nrows); ngroups < MAX_GROUP_SLOTS;)
	{
		GroupTable *table = groups_create(&pass->domain, &pass->layout,
										  groups_slots_for(ngroups), passing, err);

		if (table == NULL)
			return NULL;

		job->groups = table->on_device;
		job->nreplicas = count_replicas(table, op_lesser(uint64_t, guess, nrows));
		if (!pass_launch(pass, job, NULL, &nsteps, err) ||
			!groups_read_report(table, err))
		{
			groups_free(table);
			return NULL;
		}
		table->domain.nrows = table->max_count = nscanned + nsteps;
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

static void
fill_groups(const Pass *pass, KernelJob *job, uint64_t nrows)
{
	Error		err;
	GroupTable *groups = make_groups(pass, job, nrows, &err);

	if (groups == NULL)
		query_fail(pass->query, &err);
	else if (groups->header.report.faults != 0)
		query_fault(pass->query, groups->header.report.faults & ~FAULT_FULL);
	else if (groups->domain.nrows > MAX_GROUPED_ROWS)
		query_fail(pass->query, &(Error){"the query has too many rows to group"});
	else
	{
		query_merge_groups(pass->query, pass->pipeline, groups);
		return;
	}
	groups_free(groups);
}

static void
fill_side(const Pass *pass, KernelJob *job, uint64_t nrows)
{
	Query	   *query = pass->query;
	GroupReport report = {
		.count = op_lesser(uint64_t, pass_most_rows(pass, nrows),
						   SIDE_ROOM * query->request.header->expected_rows +
							   MIN_FIRST_ROWS)};
	Side	*part = NULL;
	uint64_t nsteps;
	Error	 err;

	do
	{
		side_release(part);
		part =
			side_create(&pass->domain, &pass->layout, report.count, &job->groups, &err);
		if (part == NULL || !pass_launch(pass, job, NULL, &nsteps, &err) ||
			!device.copy_out(&report, job->groups.header, sizeof(report), &err))
			query_fail(query, &err);
		query_fault(query, (uint32_t) report.faults);
	} while (query_is_scanning(query) && report.count > job->groups.nslots);

	if (part == NULL || !query_is_scanning(query))
	{
		side_release(part);
		return;
	}
	part->on_device.nrows = (uint32_t) report.count;
	part->domain.nrows = nrows;
	query_add_part(query, part);
}

/* Runs the kernel over at most "nrows" rows, and adds what it makes to the query. */
void
sink_fill(const Pass *pass, KernelJob job, uint64_t nrows)
{
	KernelResult result;
	uint64_t	 nsteps;
	Error		 err;

	if (pass->pipeline->sink == IR_SINK_SIDE)
		fill_side(pass, &job, nrows);
	else if (pass->has_layout)
		fill_groups(pass, &job, nrows);
	else if (pass_launch(pass, &job, &result, &nsteps, &err))
		query_merge(pass->query, &result);
	else
		query_fail(pass->query, &err);
}
