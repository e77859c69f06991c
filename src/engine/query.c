/*
 * query.c
 *	  A running query, and what has been merged into its result so far.
 *
 * The first thing to go wrong decides the outcome, and from then on the query's
 * tasks run without doing their work.  The reply goes out when the last is done.
 */
#include "engine/query.h"

#include <stdlib.h>
#include <unistd.h>

#include "engine/report.h"

static void
run_reply(Task *task)
{
	Query		   *query = container_of(task, Query, reply);
	const IrCounts *counts = &query_plan(query)->counts;
	QueryResult	   *result = &query->result;

	if (query->abandoned)
		;
	else if (result->outcome == QUERY_RESCALE)
		peer_reply(query->leader, MSG_RESULT, result, sizeof(*result), query->scales,
				   counts->ncolumns * sizeof(int32_t));
	else
		peer_reply(query->leader, MSG_RESULT, result, sizeof(*result),
				   query->merged.cells, counts->naccumulators * sizeof(Cell));
	query_release(query);
}

/*
 * The reply holds the one reference, and the caller is its one producer.  NULL
 * if the message is malformed or there is no memory.
 */
Query *
query_create(const WireHeader *message, Peer *leader)
{
	Query		 *query = calloc(1, sizeof(Query) + message->size_bytes + sizeof(Wide));
	const IrPlan *plan;

	/* The spare Wide is the argument that a launch reads even if there is none. */
	if (query == NULL ||
		!request_read(memcpy(query->message, message, message->size_bytes),
					  &query->request))
	{
		free(query);
		return NULL;
	}
	atomic_init(&query->refs, 1);
	query->leader = peer_acquire(leader);
	task_init(&query->reply, run_reply);
	pthread_mutex_init(&query->lock, NULL);
	STAILQ_INIT(&query->held_uploads);

	plan = query_plan(query);
	for (int i = 0; i < plan->counts.ncolumns; i++)
		query->scales[i] = (int32_t) query->request.columns[i].scale;
	ir_result_init(plan, &query->merged);
	if (ir_scans(plan))
		query->nbounds = bounds_derive(plan, ir_root(plan)->skip_filter,
									   query->request.args, query->bounds);
	return query;
}

Query *
query_acquire(Query *query)
{
	ref_acquire(&query->refs);
	return query;
}

void
query_release(Query *query)
{
	if (query == NULL || !ref_release(&query->refs))
		return;
	for (uint32_t i = 0; i < query->nrechecked; i++)
		segment_release(query->rechecked[i].segment);
	free(query->rechecked);
	coverage_release(query->coverage);
	cache_close(&query->cache);
	peer_release(query->leader);
	pthread_mutex_destroy(&query->lock);
	free(query);
}

/* Whether the query can still be answered, and anyone wants it to be. */
bool
query_is_running(Query *query)
{
	bool running;

	pthread_mutex_lock(&query->lock);
	running = !query->abandoned && query->result.outcome == QUERY_ANSWERED;
	pthread_mutex_unlock(&query->lock);
	return running;
}

/* Only a new process can use a lost device again, so then the engine exits. */
void
query_fail(Query *query, const Error *err)
{
	if (device.is_lost())
	{
		report_log(err->message);
		_exit(EXIT_FAILURE);
	}
	pthread_mutex_lock(&query->lock);
	if (query->result.outcome == QUERY_ANSWERED)
	{
		query->result.outcome = QUERY_FAILED;
		query->result.error = *err;
	}
	pthread_mutex_unlock(&query->lock);
}

/* Has the backend start over if the column needs a greater scale than it asked for. */
void
query_rescale(Query *query, int column, int32_t scale)
{
	if (scale <= query->request.columns[column].scale)
		return;
	pthread_mutex_lock(&query->lock);
	if (query->result.outcome == QUERY_ANSWERED)
		query->result.outcome = QUERY_RESCALE;
	if (scale > query->scales[column])
		query->scales[column] = scale;
	pthread_mutex_unlock(&query->lock);
}

void
query_add_stats(Query *query, const QueryStats *stats)
{
	pthread_mutex_lock(&query->lock);
	stats_add(&query->result.stats, stats);
	pthread_mutex_unlock(&query->lock);
}

void
query_merge(Query *query, const KernelResult *partial)
{
	pthread_mutex_lock(&query->lock);
	ir_result_merge(query_plan(query), &query->merged, partial);
	if (partial->faults != 0 && query->result.outcome == QUERY_ANSWERED)
	{
		query->result.outcome = QUERY_FAULTED;
		query->result.faults = (uint32_t) partial->faults;
	}
	pthread_mutex_unlock(&query->lock);
}
