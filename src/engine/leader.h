/*
 * leader.h
 *	  The requests of the backend whose query it is.
 */
#ifndef GPUQ6_LEADER_H
#define GPUQ6_LEADER_H

#include "engine/query.h"

/* A connection's part as a leader.  All zeros is none so far. */
typedef struct Leader
{
	uint64_t query_id; /* first, for the index */
	Query	*query;	   /* between OFFER and FINISH */
	Session	 session;
	Query	*held_back; /* until the journal reaches its position */
} Leader;

extern bool	  leader_begin(Leader *leader, const WireHeader *message, Peer *peer);
extern void	  leader_proceed(Leader *leader);
extern bool	  leader_finish(Leader *leader);
extern bool	  leader_fetch(Leader *leader, Peer *peer);
extern bool	  leader_await(Leader *leader, Peer *peer);
extern void	  leader_abandon(Leader *leader);
extern void	  leader_quit(Leader *leader);
extern Query *leader_find_query(uint64_t query_id);

#endif /* GPUQ6_LEADER_H */
