/*
 * state.c
 *	  What all backends know about the engine, and who starts its supervisor.
 *
 * The structure is small enough for the slack in shared memory, so the library
 * needs no preloading.  A crash-restart clears it.
 *
 * After an upgrade, old and new builds of the library share it, so its layout and its
 * size must stay.  A backend uses only an engine of its own build.  If the backend's is
 * the newer, it has the supervisor replaced.
 *
 * LOCKING
 * shared->lock guards everything but the counters.
 */
#include "postgres.h"

#include <signal.h>

#include "common/hashfn.h"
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

#include "common/build.h"
#include "pg/state.h"
#include "pg/waits.h"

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
	char			 supervisor_build[BUILD_NAME_SIZE];
	TimestampTz		 supervisor_loaded_at;
	TimestampTz		 changed_at;
	uint32			 complaint_hash; /* of the last, unless an engine has run since */
	EngineInfo		 info;
	pg_atomic_uint64 tickets;
	pg_atomic_uint64 queries[2]; /* by whether the engine answered */
} SharedState;

StaticAssertDecl(sizeof(SharedState) == 360, "other builds expect this size");

static const EngineInfo starting = {.state = ENGINE_STARTING,
									.text = "the engine is starting"};
static const EngineInfo outdated = {
	.state = ENGINE_UNAVAILABLE,
	.text = "gpuq6 has been upgraded since this session loaded it; connect again"};

/* When this process, or the postmaster for it, loaded the library. */
static TimestampTz loaded_at;

void
gpuq6_note_library_loaded(void)
{
	loaded_at = GetCurrentTimestamp();
}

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
	if (shared->supervisor_pid != 0 && shared->supervisor_pid != MyProcPid)
	{
		/* A backend has failed to start one, but an earlier one has come up after all. */
		SpinLockRelease(&shared->lock);
		return;
	}
	changed = shared->info.state != info->state;
	shared->info = *info;
	shared->supervisor_pid = supervisor_pid;
	shared->changed_at = now;
	if (info->state == ENGINE_READY)
		shared->complaint_hash = 0;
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

/* Leaves no supervisor until RETRY_MS have passed.  Logs a lasting reason only once. */
void
gpuq6_give_up_for_now(const char *reason)
{
	SharedState *shared = shared_state();
	EngineInfo	 failed = {.state = ENGINE_FAILED};
	uint32		 hash = string_hash(reason, ERROR_MESSAGE_SIZE);
	bool		 is_news;

	SpinLockAcquire(&shared->lock);
	is_news = shared->complaint_hash != hash;
	shared->complaint_hash = hash;
	SpinLockRelease(&shared->lock);

	if (is_news)
		ereport(LOG, (errmsg("gpuq6 cannot start its engine: %s", reason),
					  errhidestmt(true), errhidecontext(true)));
	strlcpy(failed.text, reason, sizeof(failed.text));
	gpuq6_resign(&failed);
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
	{
		shared->supervisor_pid = MyProcPid;
		shared->supervisor_loaded_at = loaded_at;
		memcpy(shared->supervisor_build, gpuq6_build, BUILD_NAME_SIZE);
	}
	SpinLockRelease(&shared->lock);
	return elected;
}

uint32
gpuq6_settings_hash(const EngineSettings *settings)
{
	return hash_bytes((const unsigned char *) settings, sizeof(*settings));
}

/* An invalid value leaves processes with different settings for good. */
static bool
awaits_reload(const EngineInfo *info, TimestampTz now)
{
	return PgReloadTime > info->reloaded_at &&
		   now < TimestampTzPlusMilliseconds(PgReloadTime, RELOAD_MS) &&
		   info->settings_hash != gpuq6_settings_hash(&gpuq6_engine_settings);
}

static bool
is_of_other_build(const SharedState *shared)
{
	return shared->supervisor_pid != 0 &&
		   memcmp(shared->supervisor_build, gpuq6_build, BUILD_NAME_SIZE) != 0;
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

	if (!RegisterDynamicBackgroundWorker(&worker, NULL))
		gpuq6_give_up_for_now("no background worker slot is free for the engine's "
							  "supervisor; raise max_worker_processes");
}

/* Whoever needs the engine next waits for it to stop, and starts another. */
void
gpuq6_stop_engine(void)
{
	SharedState *shared = shared_state();
	pid_t		 pid;

	SpinLockAcquire(&shared->lock);
	pid = shared->supervisor_pid;
	if (pid != 0)
		shared->info = starting;
	SpinLockRelease(&shared->lock);
	if (pid != 0)
		kill(pid, SIGTERM);
}

/* Starts nothing. */
EngineInfo
gpuq6_engine_as_it_is(void)
{
	SharedState *shared = shared_state();
	EngineInfo	 info;

	SpinLockAcquire(&shared->lock);
	info = is_of_other_build(shared) ? outdated : shared->info;
	SpinLockRelease(&shared->lock);
	return info;
}

/*
 * The engine's state, having started it if need be.  An engine that has yet to
 * adopt this backend's latest reload counts as starting.
 */
static EngineInfo
current_info(void)
{
	SharedState *shared = shared_state();
	TimestampTz	 now = GetCurrentTimestamp();
	EngineInfo	 info;
	bool		 elected;
	bool		 is_newer;

	SpinLockAcquire(&shared->lock);
	elected = needs_supervisor(shared, now);
	if (elected)
	{
		shared->info = starting;
		shared->changed_at = now;
	}
	info = shared->info;
	is_newer = is_of_other_build(shared) && loaded_at > shared->supervisor_loaded_at;
	if (is_of_other_build(shared))
		info = is_newer ? starting : outdated;
	else if (shared->supervisor_pid != 0 && awaits_reload(&info, now))
		info = starting;
	SpinLockRelease(&shared->lock);

	if (elected)
		start_supervisor();
	else if (is_newer)
		gpuq6_stop_engine();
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
						 POLL_MS, gpuq6_wait_event(WAIT_ENGINE_START));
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
