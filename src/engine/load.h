/*
 * load.h
 *	  The requests of a process that decodes pages for a query.
 */
#ifndef GPUQ6_LOAD_H
#define GPUQ6_LOAD_H

#include "engine/query.h"

/* A connection's part in a query.  All zeros is none. */
typedef struct Loader
{
	Query		  *query; /* set while it has a task */
	LoadTask	   task;
	PageSet		   missing; /* pages of the task that it has yet to deliver */
	struct Upload *upload;	/* reserved, and not yet submitted */
	size_t		   last_offset_bytes;
} Loader;

extern bool loader_next(Loader *loader, WireReader *in, Peer *peer);

extern bool loader_encode(Loader *loader, WireReader *in, Peer *peer);
extern bool loader_reserve(Loader *loader, WireReader *in, Peer *peer);
extern bool loader_submit(Loader *loader);
extern void loader_quit(Loader *loader);

#endif /* GPUQ6_LOAD_H */
