/*
 * leader.c
 *	  The requests of the backend whose query it is.
 *
 * The leader is a producer of its query's reply until it finishes or abandons
 * the query.  Meanwhile loaders can find the query by its id.
 *
 * LOCKING
 * "lock" guards the index and "last_query_id".
 */
#include "engine/leader.h"

#include <search.h>
#include <stdlib.h>

#include "engine/scan.h"

static void			  *index_root;
static uint64_t		   last_query_id;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int
compare_ids(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(uint64_t));
}

/* Returns a reference, or NULL if the query has ended. */
Query *
leader_find_query(uint64_t query_id)
{
	Leader **node;
	Query	*query;

	pthread_mutex_lock(&lock);
	node = tfind(&query_id, &index_root, compare_ids);
	query = node != NULL ? query_acquire((*node)->query) : NULL;
	pthread_mutex_unlock(&lock);
	return query;
}

static bool
enter(Leader *leader, Query *query)
{
	bool ok;

	pthread_mutex_lock(&lock);
	*leader = (Leader){.query_id = ++last_query_id, .query = query};
	ok = tsearch(leader, &index_root, compare_ids) != NULL;
	pthread_mutex_unlock(&lock);
	if (!ok)
		*leader = (Leader){0};
	return ok;
}

/* Ends the handing out of tasks, and returns the query. */
static Query *
leave(Leader *leader, bool abandoned)
{
	Query *query = leader->query;

	pthread_mutex_lock(&lock);
	tdelete(leader, &index_root, compare_ids);
	pthread_mutex_unlock(&lock);
	*leader = (Leader){0};

	pthread_mutex_lock(&query->lock);
	query->finishing = true;
	query->abandoned = abandoned;
	pthread_mutex_unlock(&query->lock);
	return query;
}

/* Scans all that is resident, and lets the reply go when that is done. */
static void
scan_resident(Query *query)
{
	if (query_is_running(query))
	{
		QueryStats stats = {.pages_resident = query->coverage->pages_resident};

		query_add_stats(query, &stats);
		if (ir_scans(query_plan(query)) && stats.pages_resident + query->nrechecked > 0)
			cache_count_hit(&query->cache);
		scan_batches(query, query->coverage->batches, &query->reply);
		scan_pieces(query, query->rechecked, query->nrechecked, &query->cache.columns,
					&query->reply);
	}
	task_producer_done(&query->reply);
}

static bool
cover(Query *query, Error *err)
{
	if (!cache_open(&query->cache, &query->request, err))
		return false;
	for (int i = 0; i < query->cache.columns.count; i++)
		query_rescale(query, i, query->cache.scales[i]);
	if (!query_is_running(query))
		return true;
	query->coverage = cache_cover(&query->cache, &query->request, err);
	return query->coverage != NULL;
}

/* Returns false, having sent nothing, if the query should be answered at once. */
static bool
make_offer(Leader *leader, Query *query)
{
	const Batch *batches = query->coverage->batches;
	Offer		 offer = query->coverage->offer;
	bool		 scans = ir_scans(query_plan(query));
	Error		 err;

	offer.demand = cache_count_demand(&query->cache, scans && offer.ntasks > 0);
	if (offer.ntasks == 0 && !(query->request.header->flags & QUERY_IMPATIENT))
		return false;
	if (batches != NULL)
		offer.compiled = scan_prepare(query, batches);
	else
		offer.compiled = offer.ntasks == 0 || kernels_have_shape(&query->request.shape);
	if (offer.ntasks == 0 && offer.compiled)
		return false;

	query->rechecked = malloc((offer.ntasks + 1) * sizeof(Piece));
	if (query->rechecked == NULL || !enter(leader, query))
	{
		(void) error_no_memory(&err);
		query_fail(query, &err);
		return false;
	}
	offer.query_id = leader->query_id;
	peer_reply(query->leader, MSG_OFFER, &offer, sizeof(offer), NULL, 0);
	return true;
}

/* These return false if the request was out of turn or malformed. */
bool
leader_begin(Leader *leader, const WireHeader *message, Peer *peer)
{
	Query *query = leader->query == NULL ? query_create(message, peer) : NULL;
	Error  err;

	if (query == NULL)
		return false;
	if (!cover(query, &err))
		query_fail(query, &err);
	if (!query_is_running(query) || !make_offer(leader, query))
		scan_resident(query);
	return true;
}

bool
leader_finish(Leader *leader)
{
	Query *query;
	Error  err;

	if (leader->query == NULL)
		return false;
	query = leave(leader, false);
	if (query->next_task < query->coverage->offer.ntasks)
	{
		error_format(&err, "the loaders stopped early");
		query_fail(query, &err);
	}
	scan_resident(query);
	return true;
}

void
leader_abandon(Leader *leader)
{
	if (leader->query != NULL)
		task_producer_done(&leave(leader, true)->reply);
}
