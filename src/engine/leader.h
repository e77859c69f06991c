/*
 * leader.h
 *	  The requests of the backend whose query it is.
 */
#ifndef GPUQ6_LEADER_H
#define GPUQ6_LEADER_H

#include "engine/query.h"

/* A connection's query between OFFER and FINISH.  All zeros is none. */
typedef struct Leader
{
	uint64_t query_id; /* first, for the index */
	Query	*query;
} Leader;

extern bool	  leader_begin(Leader *leader, const WireHeader *message, Peer *peer);
extern bool	  leader_finish(Leader *leader);
extern void	  leader_abandon(Leader *leader);
extern Query *leader_find_query(uint64_t query_id);

#endif /* GPUQ6_LEADER_H */
