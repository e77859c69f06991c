/*
 * waits.c
 *	  The names of our waits in pg_stat_activity.
 */
#include "postgres.h"

#include "utils/wait_event.h"

#include "pg/compat.h"
#include "pg/waits.h"

static struct
{
	const char *name;
	uint32		event; /* zero until it is needed */
} waits[] = {[WAIT_ENGINE] = {"Gpuq6Engine"},
			 [WAIT_ENGINE_START] = {"Gpuq6EngineStart"},
			 [WAIT_ENGINE_EXIT] = {"Gpuq6EngineExit"},
			 [WAIT_MEMORY] = {"Gpuq6Memory"},
			 [WAIT_SUPERVISOR_MAIN] = {"Gpuq6SupervisorMain"}};

uint32
gpuq6_wait_event(Wait wait)
{
	if (waits[wait].event == 0)
		waits[wait].event = WaitEventExtensionNew(waits[wait].name);
	return waits[wait].event;
}
