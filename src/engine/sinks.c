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

Sink
sink_plan(const Pass *pass, uint64_t nscanned)
{
	Sink sink = {pass, nscanned, guess_groups(pass)};

	if (pass->pipeline->sink == IR_SINK_SIDE)
		sink.room =
			SIDE_ROOM * pass->query->request.header->expected_rows + MIN_FIRST_ROWS;
	else
		sink.room =
			op_greater(uint64_t, op_lesser(uint64_t, sink.guess, MAX_FIRST_GROUPS),
					   MIN_FIRST_GROUPS);
	sink.room = op_lesser(uint64_t, sink.room, pass_most_rows(pass, nscanned));
	return sink;
}

static bool
open_groups(Sink *sink, KernelJob *job, Error *err)
{
	const Pass *pass = sink->pass;
	double		share =
		 ir_reads_rows(pass->pipeline) ? pass->query->request.header->passing_share : 1;

	if (sink->room >= MAX_GROUP_SLOTS)
		return error_set(err, "the query has too many groups");
	sink->groups = groups_create(pass->query->account, &pass->domain, &pass->layout,
								 groups_slots_for(sink->room),
								 (uint64_t) (share * (double) sink->nscanned), err);
	if (sink->groups == NULL)
		return false;
	job->groups = sink->groups->on_device;
	job->nreplicas =
		count_replicas(sink->groups, op_lesser(uint64_t, sink->guess,
											   pass_most_rows(pass, sink->nscanned)));
	return true;
}

/* Tells the job where its rows go.  False if the query has failed. */
bool
sink_open(Sink *sink, KernelJob *job)
{
	const Pass *pass = sink->pass;
	bool		ok = true;
	Error		err;

	if (pass->pipeline->sink == IR_SINK_SIDE)
	{
		sink->side = side_create(pass->query->account, &pass->domain, &pass->layout,
								 sink->room, &job->groups, &err);
		ok = sink->side != NULL;
	}
	else if (pass->has_layout && pass->pipeline->sink != IR_SINK_RANK)
		ok = open_groups(sink, job, &err);
	if (!ok)
		query_fail(pass->query, &err);
	return ok;
}

static bool
close_groups(Sink *sink, uint64_t nsteps)
{
	Query	   *query = sink->pass->query;
	GroupTable *groups = sink->groups;
	uint64_t	nslots = groups->on_device.nslots;
	Error		err;

	groups->domain.nrows = groups->max_count = sink->nscanned + nsteps;
	if (!groups_read_report(groups, &err))
		query_fail(query, &err);
	query_fault(query, groups->header.report.faults & ~FAULT_FULL);
	if (groups->domain.nrows > MAX_GROUPED_ROWS)
		query_fail(query, &(Error){"the query has too many rows to group"});
	if (query_is_scanning(query) && groups->header.report.faults == 0)
	{
		query_merge_groups(query, sink->pass->pipeline, groups);
		return true;
	}
	groups_free(groups);

	/* There cannot be more groups than rows, but there can be long chains. */
	sink->room = sink->guess =
		op_greater(uint64_t, nslots,
				   op_lesser(uint64_t, nslots / 2 * GROWTH,
							 pass_most_rows(sink->pass, sink->nscanned)));
	return !query_is_scanning(query);
}

static bool
close_side(Sink *sink)
{
	Query	   *query = sink->pass->query;
	GroupReport report = {0};
	Error		err;

	if (!device.copy_out(&report, sink->side->entries.addr, sizeof(report), &err))
		query_fail(query, &err);
	query_fault(query, (uint32_t) report.faults);
	if (query_is_scanning(query) && report.count <= sink->room)
	{
		sink->side->on_device.nrows = (uint32_t) report.count;
		sink->side->domain.nrows = sink->nscanned;
		query_add_part(query, sink->side);
		return true;
	}
	side_release(sink->side);
	sink->room = report.count;
	return !query_is_scanning(query);
}

/*
 * Waits for the launches, which took so many steps through runs.  False if the sink was
 * too small, and must be opened and filled again.
 */
bool
sink_close(Sink *sink, uint64_t nsteps)
{
	Error err;

	if (sink->groups != NULL)
		return close_groups(sink, nsteps);
	if (sink->side != NULL)
		return close_side(sink);
	if (sink->pass->has_layout && !device.wait(&err))
		query_fail(sink->pass->query, &err);
	return true;
}
