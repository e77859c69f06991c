/*
 * query.h
 *	  A running query, and what has been merged into its result so far.
 */
#ifndef GPUQ6_QUERY_H
#define GPUQ6_QUERY_H

#include <pthread.h>

#include "engine/cache.h"
#include "engine/delivery.h"
#include "engine/shelf.h"

/* What a connection keeps from one query to the next. */
typedef struct Session
{
	Account	 *account;
	Delivery *delivery;
	Shelf	 *shelf;
} Session;

typedef struct Query
{
	/* Constant once the query has begun. */
	RefCount   refs;
	Peer	  *leader;
	Account	  *account;
	Delivery  *delivery;
	Shelf	  *shelf;
	Request	   request; /* points into "message" */
	CacheUse   cache;
	Coverage **coverages; /* for each table */
	Batch	  *combined;  /* their batches, if there are several tables */
	Offer	   offer;
	DeviceAddr arrays;
	int		   nbounds;
	Bound	   bounds[IR_MAX_COLUMNS];

	Side		*sides[IR_MAX_SIDES];
	SideStats	 side_stats[IR_MAX_SIDES];
	ColumnFormat field_formats[IR_MAX_FIELDS];

	/* Its producers are the leader, each task being loaded, and each scan. */
	Task conclude;

	pthread_mutex_t lock; /* guards the rest */
	bool			abandoned;
	bool			finishing;	 /* no more tasks are handed out */
	bool			lacks_codes; /* so it only loads, and will be outdated */
	uint32_t		ntasks_taken;
	uint32_t		next_table;
	uint32_t		next_lack;
	size_t		 transient_bytes; /* of pieces that are neither kept nor scanned yet */
	TaskList	 held_uploads;	  /* waiting for that to go down */
	int64_t		 scales[IR_MAX_COLUMNS];
	QueryResult	 result;
	KernelResult merged;
	GroupTable	*groups[IR_MAX_PIPELINES]; /* see query_groups() */
	Side		*parts;					   /* of the side that it makes */

	uint64_t message[];
} Query;

static inline const IrPlan *
query_plan(const Query *query)
{
	return &query->request.shape.plan;
}

/* Where the groups that a pipeline has made are kept.  NULL stands for none. */
static inline GroupTable **
query_groups(Query *query, const IrPipeline *pipeline)
{
	if (pipeline->sink == IR_SINK_RESULT)
		pipeline = ir_result(query_plan(query));
	return &query->groups[pipeline - query_plan(query)->pipelines];
}

extern Query *query_create(const WireHeader *message, Peer *leader,
						   const Session *session, void (*conclude)(Task *task));
extern Query *query_acquire(Query *query);
extern void	  query_release(Query *query);

extern bool		   query_take_sides(Query *query, Error *err);
extern Dictionary *query_dictionary(const Query *query, IrRef column);

extern bool query_is_running(Query *query);
extern bool query_is_scanning(Query *query);
extern bool query_has_faulted(Query *query);
extern void query_fail(Query *query, const Error *err);
extern void query_fault(Query *query, uint32_t faults);
extern void query_outdate(Query *query);
extern void query_lack_kernel(Query *query);
extern void query_lack_codes(Query *query);
extern void query_rescale(Query *query, int column, int64_t scale);
extern void query_add_stats(Query *query, const QueryStats *stats);
extern void query_merge(Query *query, const KernelResult *partial);
extern void query_merge_groups(Query *query, const IrPipeline *pipeline,
							   GroupTable *groups);
extern void query_add_part(Query *query, Side *part);

#endif /* GPUQ6_QUERY_H */
