/*
 * state.c
 *	  What all backends know about the engine, and who starts its supervisor.
 *
 * The structure is small enough for the slack in shared memory, so the library
 * needs no preloading.  A crash-restart clears it.
 *
 * LOCKING
 * shared->lock guards everything but the counters.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/plannodes.h"
#include "port/atomics.h"
#include "postmaster/bgworker.h"
#include "storage/latch.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"
#include "storage/sinval.h"
#include "storage/spin.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "pg/state.h"

#define POLL_MS 2

/* A first start may have to load the driver; one that takes longer is stuck. */
#define WAIT_MS 60000

/* How long the supervisor may take to adopt a reload. */
#define RELOAD_MS 5000

/* When to try again if a supervisor could not be registered, or never ran. */
#define RETRY_MS 5000

/* Stands for the engine among a plan's dependencies, as if it were a function. */
#define ENGINE_DEPENDENCY_HASH 0x67707571

typedef struct SharedState
{
	slock_t			 lock;
	pid_t			 supervisor_pid;
	TimestampTz		 changed_at;
	EngineInfo		 info;
	pg_atomic_uint64 tickets;
	pg_atomic_uint64 queries[2]; /* by whether the engine answered */
} SharedState;

static SharedState *
shared_state(void)
{
	static SharedState *shared;
	bool				found;

	if (shared != NULL)
		return shared;

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	shared = ShmemInitStruct("gpuq6", sizeof(SharedState), &found);
	if (!found)
	{
		memset(shared, 0, sizeof(SharedState));
		SpinLockInit(&shared->lock);
		pg_atomic_init_u64(&shared->tickets, 0);
		pg_atomic_init_u64(&shared->queries[false], 0);
		pg_atomic_init_u64(&shared->queries[true], 0);
	}
	LWLockRelease(AddinShmemInitLock);
	return shared;
}

/*
 * The plan will be made again when the engine becomes ready or stops being so.
 * Call this before asking for the state that the plan is based on.
 */
void
gpuq6_plan_depends_on_engine(PlannerInfo *root)
{
	PlanInvalItem *item = makeNode(PlanInvalItem);

	item->cacheId = PROCOID;
	item->hashValue = ENGINE_DEPENDENCY_HASH;
	root->glob->invalItems = lappend(root->glob->invalItems, item);
}

static void
publish(const EngineInfo *info, pid_t supervisor_pid)
{
	SharedInvalidationMessage message = {
		.cc = {.id = PROCOID, .dbId = InvalidOid, .hashValue = ENGINE_DEPENDENCY_HASH}};
	SharedState *shared = shared_state();
	TimestampTz	 now = GetCurrentTimestamp();
	bool		 changed;

	SpinLockAcquire(&shared->lock);
	changed = shared->info.state != info->state;
	shared->info = *info;
	shared->supervisor_pid = supervisor_pid;
	shared->changed_at = now;
	SpinLockRelease(&shared->lock);

	if (changed)
		SendSharedInvalidMessages(&message, 1);
}

void
gpuq6_publish(const EngineInfo *info)
{
	publish(info, MyProcPid);
}

void
gpuq6_resign(const EngineInfo *info)
{
	publish(info, 0);
}

/* False if there is one already. */
bool
gpuq6_become_supervisor(void)
{
	SharedState *shared = shared_state();
	bool		 elected;

	SpinLockAcquire(&shared->lock);
	elected = shared->supervisor_pid == 0;
	if (elected)
		shared->supervisor_pid = MyProcPid;
	SpinLockRelease(&shared->lock);
	return elected;
}

/* An invalid value leaves processes with different settings for good. */
static bool
awaits_reload(const EngineInfo *info, TimestampTz now)
{
	return PgReloadTime > info->reloaded_at &&
		   now < TimestampTzPlusMilliseconds(PgReloadTime, RELOAD_MS) &&
		   memcmp(&info->settings, &gpuq6_engine_settings, sizeof(EngineSettings)) != 0;
}

static bool
needs_supervisor(const SharedState *shared, TimestampTz now)
{
	if (shared->supervisor_pid != 0)
		return false;
	if (shared->info.state == ENGINE_UNAVAILABLE)
		return PgReloadTime > shared->changed_at || awaits_reload(&shared->info, now);
	return shared->info.state == ENGINE_STOPPED ||
		   now > TimestampTzPlusMilliseconds(shared->changed_at, RETRY_MS);
}

static void
start_supervisor(void)
{
	BackgroundWorker worker = {.bgw_name = "gpuq6 supervisor",
							   .bgw_type = "gpuq6 supervisor",
							   .bgw_flags = BGWORKER_SHMEM_ACCESS,
							   .bgw_start_time = BgWorkerStart_ConsistentState,
							   .bgw_restart_time = BGW_NEVER_RESTART,
							   .bgw_library_name = "gpuq6",
							   .bgw_function_name = "gpuq6_supervisor_main"};
	EngineInfo		 failed = {.state = ENGINE_FAILED,
							   .text = "no background worker slot is free for the engine's "
											 "supervisor; raise max_worker_processes"};

	if (!RegisterDynamicBackgroundWorker(&worker, NULL))
		gpuq6_resign(&failed);
}

/*
 * The engine's state, having started it if need be.  An engine that has yet to
 * adopt this backend's latest reload counts as starting.
 */
static EngineInfo
current_info(void)
{
	static const EngineInfo starting = {.state = ENGINE_STARTING,
										.text = "the engine is starting"};
	SharedState			   *shared = shared_state();
	TimestampTz				now = GetCurrentTimestamp();
	EngineInfo				info;
	bool					elected;

	SpinLockAcquire(&shared->lock);
	elected = needs_supervisor(shared, now);
	if (elected)
	{
		shared->info = starting;
		shared->changed_at = now;
	}
	info = shared->info;
	if (shared->supervisor_pid != 0 && awaits_reload(&info, now))
		info = starting;
	SpinLockRelease(&shared->lock);

	if (elected)
		start_supervisor();
	return info;
}

/* With "wait", returns a starting engine only if it seems to be stuck. */
EngineInfo
gpuq6_engine_info(bool wait)
{
	EngineInfo info = current_info();

	for (int waited_ms = 0;
		 wait && info.state == ENGINE_STARTING && waited_ms < WAIT_MS;
		 waited_ms += POLL_MS)
	{
		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
						 POLL_MS, PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
		info = current_info();
	}
	return info;
}

/* Greater than all earlier ones, and a memory barrier. */
uint64
gpuq6_take_ticket(void)
{
	return pg_atomic_add_fetch_u64(&shared_state()->tickets, 1);
}

void
gpuq6_count_query(bool answered)
{
	pg_atomic_fetch_add_u64(&shared_state()->queries[answered], 1);
}

uint64
gpuq6_counted_queries(bool answered)
{
	return pg_atomic_read_u64(&shared_state()->queries[answered]);
}
