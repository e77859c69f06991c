/*
 * conclusion.c
 *	  What is left of a query once its tables have been scanned.
 *
 * The pipelines that read groups or a side run one after the other, each as a task that
 * waits for its kernel.  That takes two sweeps, between which grouping sets are made.
 * Last, the reply goes out.  By now nothing else changes the query.
 */
#include "engine/conclusion.h"

#include <stdlib.h>

#include "common/clock.h"
#include "engine/fill.h"
#include "engine/ranking.h"
#include "engine/report.h"
#include "engine/side_index.h"

#define LARGE_LOAD_SHARE 64

typedef struct Stage
{
	Task		 start;
	Task		 finish;
	int			 step;	 /* see run_stages_from() */
	GroupTable **source; /* NULL for the first side */
	Block		 ranks;
	uint64_t	 start_ns;
	QueryStats	 stats;
	Pass		 pass;
} Stage;

static void run_stages_from(Query *query, int step);

static void
put_profile(WireWriter *out, Query *query, int position)
{
	const IrCounts *counts = &query_plan(query)->counts;
	Dictionary	   *dictionary = query_dictionary(query, ir_stored(counts, position));
	ColumnProfile	profile = query->request.profiles[position];
	Strings			none = string_set_strings(&(StringSet){0});
	Strings values = profile.max_values > 0 ? dictionary_begin_read(dictionary) : none;

	if (position < counts->ncolumns)
		profile.scale = query->scales[position];
	profile.dictionary_id = dictionary_id(dictionary);
	profile.nvalues = values.count;
	wire_put(out, &profile, 1);
	strings_write(values.count <= profile.max_values &&
						  strings_size(&values) <= MAX_PROFILE_BYTES
					  ? &values
					  : &none,
				  out);
	if (profile.max_values > 0)
		dictionary_end_read(dictionary);
}

/* Hands the result's groups to the delivery. */
static void
begin_delivery(Query *query, const IrPipeline *result)
{
	GroupTable **groups = query_groups(query, result);
	QueryStats	*stats = &query->result.stats;
	Dictionary	*dictionaries[KERNEL_MAX_KEYS];
	Error		 err;

	if (*groups != NULL && (*groups = groups_compact(*groups, &err)) == NULL)
	{
		query_fail(query, &err);
		return;
	}
	for (int i = 0; i < result->nkeys; i++)
		dictionaries[i] = query_dictionary(
			query, query_plan(query)->keys[result->first_key + i].column);
	stats->groups_returned = *groups != NULL ? (*groups)->on_device.nslots : 0;
	if (stats->groups_made == 0)
		stats->groups_made = stats->groups_returned;
	delivery_begin(query->delivery, *groups, dictionaries, result->nkeys);
	*groups = NULL;
}

/* Puts the side on the shelf. */
static void
finish_side(Query *query)
{
	const QueryRequest *request = query->request.header;
	const IrPlan	   *plan = query_plan(query);
	const IrPipeline   *last = &plan->pipelines[plan->counts.npipelines - 1];
	uint64_t			start_ns = clock_ns();
	Error				err;
	Side *side = side_assemble(query->account, query->parts, last->nkeys, &err);

	query->parts = NULL;
	if (side != NULL && (!(request->flags & QUERY_INDEXES_SIDE) ||
						 side_index(side, request->flags & QUERY_MAKES_SET, &err)))
	{
		for (int i = 0; i < last->nkeys; i++)
			side->dictionaries[i] = dictionary_acquire(
				query_dictionary(query, plan->keys[last->first_key + i].column));
		query->result.side = side->stats;
		query->result.stats.kernel_ns += clock_ns() - start_ns;
		shelf_put(query->shelf, request->place, side);
		return;
	}
	query_fail(query, &err);
	side_release(side);
}

static void
send_reply(Query *query)
{
	const IrPlan *plan = query_plan(query);
	bool		  is_grouped =
		ir_scans(plan) && !ir_makes_side(plan) && ir_result(plan)->nkeys > 0;
	WireWriter out = {0};

	for (int i = 0; query_is_running(query) && i < plan->counts.ncolumns; i++)
		dictionary_settle(query->cache.dictionaries[i]);
	if (query->lacks_codes)
		query_outdate(query);
	if (ir_makes_side(plan) && query_is_running(query))
		finish_side(query);
	if (is_grouped && query_is_running(query))
		begin_delivery(query, ir_result(plan));
	if (query->result.outcome == QUERY_FAILED)
		report_log(query->result.error.message);

	wire_begin(&out, MSG_RESULT);
	wire_put(&out, &query->result, 1);
	if (query->result.outcome == QUERY_OUTDATED)
	{
		for (int i = 0; i < ir_nstored(&plan->counts); i++)
			put_profile(&out, query, i);
	}
	else if (!is_grouped)
		wire_put(&out, query->merged.cells, plan->counts.naccumulators);
	else if (query->result.outcome == QUERY_ANSWERED)
		delivery_write(query->delivery, &out);
	peer_send(query->leader, &out, -1);
}

/* Ranks are a convenience: if one faults, the backend gets all the groups. */
static bool
choose_groups(Stage *stage, Error *err)
{
	const QueryRequest *request = stage->pass.query->request.header;
	Ranking ranking = {stage->ranks.addr, &stage->pass.layout, request->max_groups,
					   request->flags & QUERY_KEEPS_TIES};

	stage->stats.groups_made = (*stage->source)->on_device.nslots;
	if (!groups_read_report(*stage->source, err))
		return false;
	if ((*stage->source)->header.report.faults == 0)
		*stage->source = ranking_choose(&ranking, *stage->source, err);
	return *stage->source != NULL;
}

static void
finish_stage(Task *task)
{
	Stage *stage = container_of(task, Stage, finish);
	Query *query = stage->pass.query;
	int	   step = stage->step;
	Error  err;

	if (stage->pass.pipeline->sink != IR_SINK_RANK && stage->source != NULL)
	{
		groups_free(*stage->source);
		*stage->source = NULL;
	}
	else if (stage->source != NULL && query_is_scanning(query) &&
			 !choose_groups(stage, &err))
		query_fail(query, &err);
	stage->stats.kernel_ns = clock_ns() - stage->start_ns;
	query_add_stats(query, &stage->stats);

	block_free(&stage->ranks);
	pass_destroy(&stage->pass);
	free(stage);
	run_stages_from(query, step + 1);
}

static void
run_stage(Task *task)
{
	Stage	 *stage = container_of(task, Stage, start);
	Query	 *query = stage->pass.query;
	KernelJob job = {.source =
						 stage->source != NULL
							 ? (*stage->source)->on_device
							 : (KernelGroups){.nslots = query->side_stats[0].nrows}};
	Error	  err;

	stage->start_ns = clock_ns();
	if (!pass_load(&stage->pass, &stage->stats, &err) ||
		(stage->pass.pipeline->sink == IR_SINK_RANK &&
		 !block_allocate(query->account,
						 job.source.nslots * stage->pass.layout.key_words *
							 sizeof(uint64_t),
						 &stage->ranks, &err)))
		query_fail(query, &err);
	job.ranks = stage->ranks.addr;
	task_init(&stage->finish, finish_stage);
	fill_start(&stage->pass, &job, job.source.nslots, &stage->finish);
}

static bool
is_worth_running(const Query *query, const IrPipeline *pipeline, uint64_t ngroups)
{
	if (pipeline->sink != IR_SINK_RANK)
		return ngroups > 0;
	return ngroups > MIN_RANKED_GROUPS &&
		   ngroups - MIN_RANKED_GROUPS > query->request.header->max_groups;
}

/* False if it has no groups to read, perhaps because the query has failed. */
static bool
prepare_groups(Query *query, const IrPipeline *pipeline, GroupTable **source,
			   ColumnFormat *columns)
{
	Error err;

	if (*source != NULL && (*source = groups_compact(*source, &err)) == NULL)
		query_fail(query, &err);
	if (*source == NULL ||
		!is_worth_running(query, pipeline, (*source)->on_device.nslots))
		return false;
	domain_formats(&(*source)->domain, columns);
	return true;
}

/* False if there is nothing to wait for. */
static bool
start_stage(Query *query, const IrPipeline *pipeline, int step)
{
	const IrPipeline *maker = ir_source(query_plan(query), pipeline);
	GroupTable		**source = maker != NULL ? query_groups(query, maker) : NULL;
	ColumnFormat	  columns[IR_MAX_SOURCE_COLUMNS];
	Stage			 *stage;
	Error			  err;

	if (source != NULL ? !prepare_groups(query, pipeline, source, columns)
					   : query->side_stats[0].nrows == 0)
		return false;
	stage = malloc(sizeof(Stage));
	if (stage == NULL)
	{
		(void) error_no_memory(&err);
		query_fail(query, &err);
		return false;
	}
	if (!pass_init(&stage->pass, query, pipeline, columns, &err))
		query_fail(query, &err);
	else if (query->request.header->flags & QUERY_HURRIED &&
			 !kernel_is_built(stage->pass.kernel))
		query_lack_kernel(query);
	else
	{
		memset(stage, 0, offsetof(Stage, pass));
		stage->step = step;
		stage->source = source;
		task_init(&stage->start, run_stage);
		kernel_produces(stage->pass.kernel, &stage->start);
		task_producer_done(&stage->start);
		return true;
	}
	pass_destroy(&stage->pass);
	free(stage);
	return false;
}

static void
expand_sets(Query *query)
{
	const Request *request = &query->request;
	Error		   err;

	for (int i = 0;
		 i < query_plan(query)->counts.npipelines && query_is_scanning(query); i++)
	{
		if (query->groups[i] != NULL &&
			(query->groups[i] = groups_expand(query->groups[i], request->sets,
											  request->header->nsets, &err)) == NULL)
			query_fail(query, &err);
	}
}

/* Each pipeline has a step in each sweep, and runs in at most one. */
static void
run_stages_from(Query *query, int step)
{
	const IrPlan *plan = query_plan(query);
	int			  count = plan->counts.npipelines;

	for (; step < 2 * count && query_is_scanning(query); step++)
	{
		const IrPipeline *pipeline = &plan->pipelines[step % count];
		bool is_early = ir_reads_rows(pipeline) || request_feeds_sets(plan, pipeline);

		if (step == count && query->request.header->nsets > 0)
			expand_sets(query);
		if (!ir_reads_tables(pipeline) && is_early == (step < count) &&
			start_stage(query, pipeline, step))
			return;
	}
	if (!query->abandoned && !query->leader->has_left)
		send_reply(query);
	query_release(query);
}

/*
 * After a large load it is a trifle to make the next query's coverage, and to free the
 * segments that only the old one holds.  The next query is then as quick as any.
 */
static void
cover_again(Query *query)
{
	Error err;

	for (uint32_t i = 0; i < query->cache.ntables && query_is_running(query); i++)
	{
		Coverage *before = query->coverages[i];

		if (before->offer.pages_to_keep <= before->npages / LARGE_LOAD_SHARE)
			continue;
		query->coverages[i] =
			cache_cover(&query->cache.tables[i], &query->request.tables[i], &err);
		coverage_release(before);
	}
}

void
conclude_query(Task *task)
{
	Query *query = container_of(task, Query, conclude);

	if (query->result.stats.pages_kept > 0 && ir_scans(query_plan(query)))
		cover_again(query);
	run_stages_from(query, 0);
}
