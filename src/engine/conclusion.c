/*
 * conclusion.c
 *	  What is left of a query once its tables have been scanned.
 *
 * Grouping sets are made from the groups of the scans.  The pipelines that read groups
 * then run one after the other, each as a task that waits for its kernel.  Last, the
 * reply goes out.  By now nothing else changes the query.
 */
#include "engine/conclusion.h"

#include <stdlib.h>

#include "common/clock.h"
#include "engine/pass.h"
#include "engine/ranking.h"

/* With fewer groups than this to leave out, a kernel is not worth compiling. */
#define MIN_RANKED_GROUPS 2048

typedef struct Stage
{
	Task		 task;
	GroupTable **source;
	Pass		 pass;
} Stage;

static void run_stages_from(Query *query, int number);

static void
put_profile(WireWriter *out, Query *query, int column)
{
	Dictionary	 *dictionary = query->cache.dictionaries[column];
	ColumnProfile profile = query->request.profiles[column];
	Strings		  none = string_set_strings(&(StringSet){0});
	Strings values = profile.max_values > 0 ? dictionary_begin_read(dictionary) : none;

	profile.scale = query->scales[column];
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
	{
		IrRef column = query_plan(query)->keys[result->first_key + i].column;

		dictionaries[i] = column != IR_NONE ? query->cache.dictionaries[column] : NULL;
	}
	stats->groups_returned = *groups != NULL ? (*groups)->on_device.nslots : 0;
	if (stats->groups_made == 0)
		stats->groups_made = stats->groups_returned;
	delivery_begin(query->delivery, *groups, dictionaries, result->nkeys);
	*groups = NULL;
}

static void
send_reply(Query *query)
{
	const IrPlan *plan = query_plan(query);
	bool		  is_grouped = ir_scans(plan) && ir_result(plan)->nkeys > 0;
	WireWriter	  out = {0};

	for (int i = 0; query_is_running(query) && i < plan->counts.ncolumns; i++)
		dictionary_settle(query->cache.dictionaries[i]);
	if (query->lacks_codes)
		query_outdate(query);
	if (is_grouped && query_is_running(query))
		begin_delivery(query, ir_result(plan));

	wire_begin(&out, MSG_RESULT);
	wire_put(&out, &query->result, 1);
	if (query->result.outcome == QUERY_OUTDATED)
	{
		for (int i = 0; i < plan->counts.ncolumns; i++)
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
rank_groups(Stage *stage, KernelJob *job, Error *err)
{
	const QueryRequest *request = stage->pass.query->request.header;
	const GroupLayout  *layout = &stage->pass.layout;
	bool ok = device.allocate(job->source.nslots * layout->key_words * sizeof(uint64_t),
							  &job->ranks, err) &&
			  pass_launch(&stage->pass, job, NULL, err) &&
			  groups_read_report(*stage->source, err);

	if (ok && (*stage->source)->header.report.faults == 0)
	{
		Ranking ranking = {job->ranks, layout, request->max_groups,
						   request->flags & QUERY_KEEPS_TIES};

		*stage->source = ranking_choose(&ranking, *stage->source, err);
		ok = *stage->source != NULL;
	}
	device.release(job->ranks);
	return ok;
}

static void
run_stage(Task *task)
{
	Stage			 *stage = container_of(task, Stage, task);
	Query			 *query = stage->pass.query;
	const IrPipeline *pipeline = stage->pass.pipeline;
	KernelJob		  job = {.source = (*stage->source)->on_device};
	QueryStats		  stats = {0};
	uint64_t		  start_ns = clock_ns();
	Error			  err;

	if (!pass_load(&stage->pass, &stats, &err) ||
		(pipeline->sink == IR_SINK_RANK && !rank_groups(stage, &job, &err)))
		query_fail(query, &err);
	else if (pipeline->sink != IR_SINK_RANK)
		pass_run(&stage->pass, job, job.source.nslots);
	stats.kernel_ns = clock_ns() - start_ns;
	stats.groups_made = pipeline->sink == IR_SINK_RANK ? job.source.nslots : 0;
	query_add_stats(query, &stats);

	if (pipeline->sink != IR_SINK_RANK)
	{
		groups_free(*stage->source);
		*stage->source = NULL;
	}
	pass_destroy(&stage->pass);
	free(stage);
	run_stages_from(query, pipeline - query_plan(query)->pipelines + 1);
}

static bool
is_worth_running(const Query *query, const IrPipeline *pipeline, uint64_t ngroups)
{
	if (pipeline->sink != IR_SINK_RANK)
		return ngroups > 0;
	return ngroups > MIN_RANKED_GROUPS &&
		   ngroups - MIN_RANKED_GROUPS > query->request.header->max_groups;
}

/* False if there is nothing to wait for, perhaps because the query has failed. */
static bool
start_stage(Query *query, const IrPipeline *pipeline)
{
	GroupTable **source = query_groups(query, ir_source(query_plan(query), pipeline));
	ColumnFormat columns[IR_MAX_FIELDS];
	Stage		*stage;
	Error		 err;

	if (*source != NULL && (*source = groups_compact(*source, &err)) == NULL)
		query_fail(query, &err);
	if (*source == NULL ||
		!is_worth_running(query, pipeline, (*source)->on_device.nslots))
		return false;

	domain_formats(&(*source)->domain, columns);
	stage = malloc(sizeof(Stage));
	if (stage != NULL ? pass_init(&stage->pass, query, pipeline, columns, &err)
					  : error_no_memory(&err))
	{
		stage->source = source;
		task_init(&stage->task, run_stage);
		kernel_produces(stage->pass.kernel, &stage->task);
		task_producer_done(&stage->task);
		return true;
	}
	query_fail(query, &err);
	free(stage);
	return false;
}

static void
run_stages_from(Query *query, int number)
{
	const IrPlan *plan = query_plan(query);

	for (; number < plan->counts.npipelines && query_is_scanning(query); number++)
	{
		if (!ir_reads_tables(&plan->pipelines[number]) &&
			start_stage(query, &plan->pipelines[number]))
			return;
	}
	if (!query->abandoned)
		send_reply(query);
	query_release(query);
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

void
conclude_query(Task *task)
{
	Query *query = container_of(task, Query, conclude);

	if (query->request.header->nsets > 0)
		expand_sets(query);
	run_stages_from(query, 0);
}
