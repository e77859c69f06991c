/*
 * query.h
 *	  A running query, and what has been merged into its result so far.
 */
#ifndef GPUQ6_QUERY_H
#define GPUQ6_QUERY_H

#include <pthread.h>

#include "engine/cache.h"
#include "engine/peer.h"

typedef struct Query
{
	/* Constant once the query has begun. */
	RefCount  refs;
	Peer	 *leader;
	Request	  request; /* points into "message" */
	CacheUse  cache;
	Coverage *coverage;
	int		  nbounds;
	Bound	  bounds[IR_MAX_COLUMNS];

	/* Its producers are the leader, each task being loaded, and each scan. */
	Task reply;

	pthread_mutex_t lock; /* guards the rest */
	bool			abandoned;
	bool			finishing; /* no more tasks are handed out */
	uint32_t		next_task;
	Piece		   *rechecked; /* found unchanged by loaders; room for all tasks */
	uint32_t		nrechecked;
	size_t		 transient_bytes; /* of pieces that are neither kept nor scanned yet */
	TaskList	 held_uploads;	  /* waiting for that to go down */
	int32_t		 scales[IR_MAX_COLUMNS];
	QueryResult	 result;
	KernelResult merged;

	uint64_t message[];
} Query;

static inline const IrPlan *
query_plan(const Query *query)
{
	return &query->request.shape.plan;
}

extern Query *query_create(const WireHeader *message, Peer *leader);
extern Query *query_acquire(Query *query);
extern void	  query_release(Query *query);

extern bool query_is_running(Query *query);
extern void query_fail(Query *query, const Error *err);
extern void query_rescale(Query *query, int column, int32_t scale);
extern void query_add_stats(Query *query, const QueryStats *stats);
extern void query_merge(Query *query, const KernelResult *partial);

#endif /* GPUQ6_QUERY_H */
