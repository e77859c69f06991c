/*
 * query.c
 *	  A running query, and what has been merged into its result so far.
 *
 * The first thing to go wrong decides the outcome, and from then on the query's
 * tasks run without doing their work.  It is concluded when the last is done.
 */
#include "engine/query.h"

#include <stdlib.h>

#include "engine/report.h"

/*
 * "conclude" holds the one reference, and the caller is its one producer.  NULL
 * if the message is malformed or there is no memory.
 */
Query *
query_create(const WireHeader *message, Peer *leader, const Session *session,
			 void (*conclude)(Task *task))
{
	Query		 *query = calloc(1, sizeof(Query) + message->size_bytes);
	const IrPlan *plan;

	if (query == NULL)
		return NULL;
	memcpy(query->message, message, message->size_bytes);
	if (!request_read((const WireHeader *) query->message, &query->request) ||
		(query->coverages = calloc(query->request.ntables + 1, sizeof(Coverage *))) ==
			NULL)
	{
		free(query->request.tables);
		free(query);
		return NULL;
	}
	atomic_init(&query->refs, 1);
	query->leader = peer_acquire(leader);
	query->account = account_acquire(session->account);
	query->delivery = delivery_acquire(session->delivery);
	query->shelf = shelf_acquire(session->shelf);
	task_init(&query->conclude, conclude);
	pthread_mutex_init(&query->lock, NULL);
	STAILQ_INIT(&query->held_uploads);

	plan = query_plan(query);
	for (int i = 0; i < plan->counts.ncolumns; i++)
		query->scales[i] = query->request.profiles[i].scale;
	ir_result_init(plan, &query->merged);

	/* All pipelines that read the tables have the same filter. */
	if (ir_scans(plan))
		query->nbounds = bounds_derive(plan, plan->pipelines[0].skip_filter,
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
	for (int i = 0; i < query_plan(query)->counts.npipelines; i++)
		groups_free(query->groups[i]);
	device.release(query->arrays);
	batches_release(query->combined);
	for (uint32_t i = 0; i < query->request.ntables; i++)
		coverage_release(query->coverages[i]);
	free(query->coverages);
	cache_close(&query->cache);
	free(query->request.tables);
	for (int i = 0; i < query_plan(query)->counts.nsides; i++)
		side_release(query->sides[i]);
	side_release(query->parts);
	shelf_release(query->shelf);
	delivery_release(query->delivery);
	account_release(query->account);
	peer_release(query->leader);
	pthread_mutex_destroy(&query->lock);
	free(query);
}

/* False unless they are there, and have what the plan needs of them. */
bool
query_take_sides(Query *query, Error *err)
{
	const Request *request = &query->request;
	const IrPlan  *plan = query_plan(query);
	bool		   ok = true;

	for (int i = 0; ok && i < plan->counts.nsides; i++)
	{
		query->sides[i] = request->places[i] == PLACE_STREAMED
							  ? side_of_count(request->header->nstreamed)
							  : shelf_get(query->shelf, request->places[i]);
		ok = query->sides[i] != NULL;
		if (ok)
			query->side_stats[i] = query->sides[i]->stats;
	}
	for (int i = 0; ok && i < plan->counts.njoins; i++)
		ok = query->sides[plan->joins[i].side]->on_device.bits != 0;
	for (int i = 0; ok && i < plan->counts.nfields; i++)
	{
		const Side *side = query->sides[plan->fields[i].side];
		int			number = plan->fields[i].number;

		ok = number < side->layout.nkeys;
		if (ok)
			query->field_formats[i] = (ColumnFormat){
				side->domain.keys[number],
				(int) sizeof(uint64_t) * side->layout.keys[number].nwords};
	}
	return ok || error_set(err, "a side of the join is missing");
}

/* That of a column or a field, if it has one.  Accepts IR_NONE. */
Dictionary *
query_dictionary(const Query *query, IrRef column)
{
	const IrField *field;

	if (column == IR_NONE)
		return NULL;
	if (column < IR_FIELD_COLUMN(0))
		return query->cache.dictionaries[column];
	field = &query_plan(query)->fields[column - IR_FIELD_COLUMN(0)];
	return query->sides[field->side]->dictionaries[field->number];
}

static bool
is_running(const Query *query)
{
	return !query->abandoned && !query->leader->has_left &&
		   query->result.outcome == QUERY_ANSWERED;
}

/* Whether nothing has gone wrong, and anyone wants the query to go on. */
bool
query_is_running(Query *query)
{
	bool running;

	pthread_mutex_lock(&query->lock);
	running = is_running(query);
	pthread_mutex_unlock(&query->lock);
	return running;
}

/* Whether its kernels are still of use. */
bool
query_is_scanning(Query *query)
{
	bool scanning;

	pthread_mutex_lock(&query->lock);
	scanning = is_running(query) && !query->lacks_codes;
	pthread_mutex_unlock(&query->lock);
	return scanning;
}

bool
query_has_faulted(Query *query)
{
	bool faulted;

	pthread_mutex_lock(&query->lock);
	faulted = query->result.outcome == QUERY_FAULTED;
	pthread_mutex_unlock(&query->lock);
	return faulted;
}

static void
decide(Query *query, QueryOutcome outcome, uint32_t faults, const Error *err)
{
	pthread_mutex_lock(&query->lock);
	if (query->result.outcome == QUERY_ANSWERED)
	{
		query->result.outcome = outcome;
		query->result.faults = faults;
		if (err != NULL)
			query->result.error = *err;
	}
	pthread_mutex_unlock(&query->lock);
}

/* Only a new process can use a lost device again, so then the engine exits. */
void
query_fail(Query *query, const Error *err)
{
	Error loss;

	if (!device.is_usable(&loss))
		report_and_exit(REPORT_FAILED, loss.message);
	decide(query, account_was_refused(query->account) ? QUERY_CROWDED : QUERY_FAILED, 0,
		   err);
}

void
query_fault(Query *query, uint32_t faults)
{
	if (faults != 0)
		decide(query, QUERY_FAULTED, faults, NULL);
}

void
query_lack_kernel(Query *query)
{
	decide(query, QUERY_UNCOMPILED, 0, NULL);
}

/* Has the backend start over. */
void
query_outdate(Query *query)
{
	decide(query, QUERY_OUTDATED, 0, NULL);
}

/* The same, but only after the load, when the dictionaries are complete. */
void
query_lack_codes(Query *query)
{
	pthread_mutex_lock(&query->lock);
	query->lacks_codes = true;
	pthread_mutex_unlock(&query->lock);
}

/* The same at once, if the column needs a greater scale than the backend asked for. */
void
query_rescale(Query *query, int column, int64_t scale)
{
	if (scale <= query->request.profiles[column].scale)
		return;
	pthread_mutex_lock(&query->lock);
	if (scale > query->scales[column])
		query->scales[column] = scale;
	pthread_mutex_unlock(&query->lock);
	query_outdate(query);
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
	pthread_mutex_unlock(&query->lock);
	query_fault(query, (uint32_t) partial->faults);
}

/*
 * Takes over the groups.  Whoever finds a table in its place takes that out and merges
 * the two without the lock, so merges run side by side.
 */
void
query_merge_groups(Query *query, const IrPipeline *pipeline, GroupTable *groups)
{
	GroupTable **place = query_groups(query, pipeline);
	Error		 err;

	while (groups != NULL)
	{
		GroupTable *other;

		pthread_mutex_lock(&query->lock);
		other = *place;
		*place = other == NULL ? groups : NULL;
		pthread_mutex_unlock(&query->lock);
		if (other == NULL)
			return;
		groups = groups_merge(groups, other, &err);
	}
	query_fail(query, &err);
}

/* Takes over some rows of the side that the query makes. */
void
query_add_part(Query *query, Side *part)
{
	pthread_mutex_lock(&query->lock);
	part->next = query->parts;
	query->parts = part;
	pthread_mutex_unlock(&query->lock);
}
