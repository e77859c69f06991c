/*
 * state.h
 *	  What all backends know about the engine.
 */
#ifndef GPUQ6_STATE_H
#define GPUQ6_STATE_H

#include "datatype/timestamp.h"
#include "nodes/pathnodes.h"

#include "common/error.h"
#include "pg/settings.h"

typedef enum EngineState
{
	ENGINE_STOPPED,
	ENGINE_STARTING,
	ENGINE_READY,
	ENGINE_UNAVAILABLE, /* no usable device; tried again after a reload */
	ENGINE_FAILED		/* tried again after a pause */
} EngineState;

/* Other builds read this too: see state.c. */
typedef struct EngineInfo
{
	EngineState state;
	char		text[ERROR_MESSAGE_SIZE]; /* the device if ready, else the reason */
	pid_t		pid;
	uint64		nonce;		   /* differs for each engine process */
	int			cpu_threads;   /* zero on a GPU */
	uint32		settings_hash; /* of those in force... */
	TimestampTz reloaded_at;   /* ...and when the supervisor read them */
} EngineInfo;

extern EngineInfo gpuq6_engine_info(bool wait);
extern EngineInfo gpuq6_engine_as_it_is(void);
extern void		  gpuq6_plan_depends_on_engine(PlannerInfo *root);
extern void		  gpuq6_stop_engine(void);
extern void		  gpuq6_note_library_loaded(void);

extern uint64 gpuq6_take_ticket(void);
extern void	  gpuq6_count_query(bool answered);
extern uint64 gpuq6_counted_queries(bool answered);

/* For the supervisor. */
extern bool	  gpuq6_become_supervisor(void);
extern uint32 gpuq6_settings_hash(const EngineSettings *settings);
extern void	  gpuq6_give_up_for_now(const char *reason);
extern void	  gpuq6_publish(const EngineInfo *info);
extern void	  gpuq6_resign(const EngineInfo *info);

#endif /* GPUQ6_STATE_H */
