/*
 * connection.h
 *	  This process's connection to the engine.
 */
#ifndef GPUQ6_CONNECTION_H
#define GPUQ6_CONNECTION_H

#include "common/protocol.h"
#include "common/wire.h"
#include "pg/state.h"

typedef struct Reply
{
	uint32	   type; /* MessageType */
	WireReader body; /* good until the next reply */
} Reply;

extern bool gpuq6_exchange_begin(const EngineInfo *engine, Error *err);
extern void gpuq6_exchange_end(bool in_order);
extern void gpuq6_trim_buffers(void);

extern WireWriter *gpuq6_request(MessageType type);
extern bool		   gpuq6_send(Error *err);
extern bool		   gpuq6_call(Reply *reply, Error *err);
extern const void *gpuq6_receive(MessageType type, size_t size_bytes, Reply *reply,
								 Error *err);
extern const void *gpuq6_call_for(MessageType type, size_t size_bytes, Reply *reply,
								  Error *err);
extern bool		   gpuq6_bad_reply(Error *err);

extern bool gpuq6_await_memory(const EngineInfo *engine, long timeout_ms, Error *err);
extern void gpuq6_abandon(void);
extern bool gpuq6_ask(const EngineInfo *engine, MessageType type, Oid relid,
					  Reply *reply, Error *err);
extern bool gpuq6_ask_status(const EngineInfo *engine, EngineStatus *status,
							 Error *err);
extern bool gpuq6_map_staging(char **memory, size_t *size_bytes, Error *err);

#endif /* GPUQ6_CONNECTION_H */
