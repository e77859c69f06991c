/*
 * leader.c
 *	  The requests of the backend whose query it is.
 *
 * The leader is a producer of its query's conclusion until it finishes or abandons
 * the query.  Meanwhile loaders can find the query by its id.
 *
 * LOCKING
 * "lock" guards the index and "last_query_id".
 */
#include "engine/leader.h"

#include <search.h>
#include <stdlib.h>

#include "engine/conclusion.h"
#include "engine/journal.h"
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
	leader->query_id = ++last_query_id;
	leader->query = query;
	ok = tsearch(leader, &index_root, compare_ids) != NULL;
	pthread_mutex_unlock(&lock);
	if (!ok)
		leader->query = NULL;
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
	leader->query = NULL;

	pthread_mutex_lock(&query->lock);
	query->finishing = true;
	query->abandoned = abandoned;
	pthread_mutex_unlock(&query->lock);
	return query;
}

static Batch *
resident_batches(const Query *query)
{
	return query->cache.ntables == 1 ? query->coverages[0]->batches : query->combined;
}

static void
count_hits(Query *query)
{
	QueryStats stats = {0};

	for (uint32_t i = 0; i < query->cache.ntables; i++)
	{
		const Coverage *coverage = query->coverages[i];

		stats.pages_resident += coverage->pages_resident;
		stats.pages_on_host += coverage->pages_on_host;
		if (ir_scans(query_plan(query)) && coverage->pages_resident > 0)
			cache_count_hit(&query->cache.tables[i]);
	}
	query_add_stats(query, &stats);
}

/* Scans all that is resident, and lets the query be concluded when that is done. */
static void
scan_resident(Query *query)
{
	bool is_running = query_is_running(query);

	/* A loaded page may fault before this or after. */
	if (is_running || query_has_faulted(query))
		count_hits(query);
	if (is_running)
		scan_batches(query, resident_batches(query), &query->conclude);
	task_producer_done(&query->conclude);
}

static bool
dictionaries_exist(const Query *query, Error *err)
{
	const IrPlan *plan = query_plan(query);
	bool		  exist = true;

#define EXISTS(column) ((column) == IR_NONE || query_dictionary(query, column) != NULL)
	for (int i = 0; i < plan->counts.narrays; i++)
		exist &= EXISTS(plan->arrays[i].column);
	for (int i = 0; i < plan->counts.nkeys; i++)
		exist &= EXISTS(plan->keys[i].column);
	for (int i = 0; i < ir_nstored(&plan->counts); i++)
		exist &= query->request.profiles[i].max_values == 0 ||
				 EXISTS(ir_stored(&plan->counts, i));
	return exist || error_set(err, "the query names a dictionary that does not exist");
}

/*
 * Outdates a plan that was made for other scales or another dictionary.  Whether it
 * lacks codes of the right one shows in its sides, and in the rows that it gets to
 * scan.
 */
static void
check_profiles(Query *query)
{
	const IrCounts *counts = &query_plan(query)->counts;

	for (int i = 0; i < counts->ncolumns; i++)
		query_rescale(query, i, query->cache.scales[i]);
	for (int i = 0; i < ir_nstored(counts); i++)
	{
		const ColumnProfile *profile = &query->request.profiles[i];
		const Dictionary	*dictionary = query_dictionary(query, ir_stored(counts, i));

		if (profile->max_values == 0)
			continue;
		if ((profile->dictionary_id != dictionary_id(dictionary) &&
			 (profile->nvalues > 0 || dictionary_count(dictionary) > 0)) ||
			(i >= counts->ncolumns &&
			 query->field_formats[i - counts->ncolumns].summary.range.max >=
				 profile->nvalues))
			query_outdate(query);
	}
}

static bool
combine_batches(Query *query, Error *err)
{
	uint32_t count = 0;
	Batch  **parts;
	bool	 ok;

	for (uint32_t i = 0; i < query->cache.ntables; i++)
	{
		for (Batch *batch = query->coverages[i]->batches; batch != NULL;
			 batch = batch->next)
			count++;
	}
	parts = calloc(count + 1, sizeof(Batch *));
	if (parts == NULL)
		return error_no_memory(err);
	for (uint32_t i = 0, next = 0; i < query->cache.ntables; i++)
	{
		for (Batch *batch = query->coverages[i]->batches; batch != NULL;
			 batch = batch->next)
			parts[next++] = batch;
	}
	ok = batches_combine(parts, count, &query->combined, err);
	free(parts);
	return ok;
}

/* The demand is that of the table which has been wanted longest. */
static void
add_to_offer(Query *query, uint32_t table)
{
	const Offer *own = &query->coverages[table]->offer;
	Offer		*offer = &query->offer;
	uint32_t	 demand = cache_count_demand(
			&query->cache.tables[table], ir_scans(query_plan(query)) && own->ntasks > 0);

	offer->ntasks += own->ntasks;
	offer->pages_to_read += own->pages_to_read;
	offer->pages_to_keep += own->pages_to_keep;
	offer->demand = op_greater(uint32_t, offer->demand, demand);
}

static bool
open_sources(Query *query, Error *err)
{
	if (!cache_open(&query->cache, &query->request, err) ||
		!query_take_sides(query, err) || !dictionaries_exist(query, err))
		return false;
	check_profiles(query);
	return true;
}

static bool
cover(Query *query, Error *err)
{
	const Request *request = &query->request;

	for (uint32_t i = 0; i < query->cache.ntables; i++)
	{
		query->coverages[i] =
			cache_cover(&query->cache.tables[i], &request->tables[i], err);
		if (query->coverages[i] == NULL)
			return false;
		add_to_offer(query, i);
	}
	if (query->cache.ntables > 1 && !combine_batches(query, err))
		return false;
	return request->arrays_size == 0 ||
		   (device_upload(request->array_bytes, request->arrays_size, &query->arrays,
						  err) &&
			device.wait(err));
}

/* Returns false, having sent nothing, if the query should be answered at once. */
static bool
make_offer(Leader *leader, Query *query)
{
	const Batch *batches = resident_batches(query);
	Offer		 offer = query->offer;
	Error		 err;

	if (offer.ntasks == 0 && !(query->request.header->flags & QUERY_IMPATIENT))
		return false;

	/* Columns that are yet to be kept have unknown widths, and those choose the kernel. */
	if (batches != NULL)
		offer.compiled = scan_prepare(query, batches);
	else
		offer.compiled =
			offer.ntasks == 0 ||
			(offer.pages_to_keep == 0 && kernels_have_shape(&query->request.shape));
	if (offer.ntasks == 0 && offer.compiled)
		return false;

	if (!enter(leader, query))
	{
		(void) error_no_memory(&err);
		query_fail(query, &err);
		return false;
	}
	offer.query_id = leader->query_id;
	peer_reply(query->leader, MSG_OFFER, &offer, sizeof(offer), NULL, 0);
	return true;
}

/* Goes on with the query that was held back for the journal. */
void
leader_proceed(Leader *leader)
{
	Query *query = leader->held_back;
	Error  err;

	leader->held_back = NULL;
	if (query_is_running(query) && !cover(query, &err))
		query_fail(query, &err);
	if (!query_is_running(query) || !make_offer(leader, query))
		scan_resident(query);
}

static bool
open_session(Session *session)
{
	if (session->account == NULL)
		session->account = account_create();
	if (session->delivery == NULL)
		session->delivery = delivery_create();
	if (session->shelf == NULL)
		session->shelf = shelf_create();
	return session->account != NULL && session->delivery != NULL &&
		   session->shelf != NULL;
}

/* These return false if the request was out of turn or malformed. */
bool
leader_begin(Leader *leader, const WireHeader *message, Peer *peer)
{
	Query *query = NULL;
	Error  err;

	if (leader->query == NULL && open_session(&leader->session))
		query = query_create(message, peer, &leader->session, conclude_query);
	if (query == NULL)
		return false;
	account_forget_refusal(query->account);
	if (!open_sources(query, &err))
		query_fail(query, &err);
	leader->held_back = query;
	if (!query_is_running(query) || query->cache.is_sealed ||
		journal_has_reached(query->request.view->position))
		leader_proceed(leader);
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
	if (query->ntasks_taken < query->offer.ntasks)
	{
		error_format(&err, "the loaders stopped early");
		query_fail(query, &err);
	}
	scan_resident(query);
	return true;
}

bool
leader_fetch(Leader *leader, Peer *peer)
{
	WireWriter reply = {0};
	bool	   in_turn;

	wire_begin(&reply, MSG_GROUPS);
	in_turn = leader->session.delivery != NULL &&
			  delivery_write(leader->session.delivery, &reply);
	if (in_turn)
		peer_send(peer, &reply, -1);
	wire_free(&reply);
	return in_turn;
}

/* Drops the sides, and the groups that have not been fetched. */
static void
drop_results(Session *session)
{
	delivery_release(session->delivery);
	shelf_release(session->shelf);
	*session = (Session){.account = session->account};
}

bool
leader_await(Leader *leader, Peer *peer)
{
	drop_results(&leader->session);
	return leader->query == NULL && leader->session.account != NULL &&
		   account_await(leader->session.account, peer);
}

void
leader_abandon(Leader *leader)
{
	drop_results(&leader->session);
	if (leader->session.account != NULL)
		account_settle(leader->session.account);
	if (leader->query != NULL)
		task_producer_done(&leave(leader, true)->conclude);
}

void
leader_quit(Leader *leader)
{
	leader_abandon(leader);
	account_release(leader->session.account);
}
