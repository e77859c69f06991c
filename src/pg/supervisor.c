/*
 * supervisor.c
 *	  The background worker that starts the engine, watches it, and reads the WAL.
 *
 * The engine is not a child of the postmaster, so its crash restarts nothing
 * but itself.  This worker does as little as it can, for its own crash would
 * restart the cluster.  If there is no usable device it exits, to free its slot.
 */
#include "postgres.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "common/build.h"
#include "common/clock.h"
#include "common/protocol.h"
#include "pg/engine_process.h"
#include "pg/state.h"
#include "pg/waits.h"
#include "pg/wal.h"

/* A first failure is made good at once; the pause then doubles with each one. */
#define FIRST_PAUSE_MS 500
#define LONGEST_PAUSE_MS 60000

/* An engine that ran for this long has made up for earlier failures. */
#define HEALTHY_MS 60000

/* Counting pings rather than time does not blame the engine for our own delays. */
#define PINGS_PER_TIMEOUT 5
#define MIN_TIMEOUT_MS 250

/* A step of work may be the compilation of the largest query. */
#define TIMEOUTS_PER_STEP 20

extern PGDLLEXPORT void gpuq6_supervisor_main(Datum argument);

static EngineProcess  process;
static EngineInfo	  engine;
static EngineSettings sent_settings;
static bool			  has_worked; /* an engine, on the device that is set */
static bool			  has_resigned;
static int64		  started_ms;
static int64		  alarm_ms;	   /* for the next ping, or the next start */
static int			  nunanswered; /* pings */
static int			  nfailures;   /* in a row */
static long			  pause_ms;

static int64
now_ms(void)
{
	return (int64) (clock_ns() / 1000000);
}

static void
set_state(EngineState state, const char *text)
{
	engine.state = state;
	engine.pid = process.pid;
	strlcpy(engine.text, text, sizeof(engine.text));
	engine.settings_hash = gpuq6_settings_hash(&sent_settings);
	engine.reloaded_at = PgReloadTime;
	gpuq6_publish(&engine);
}

/* Returns the exit status.  Backends that wait for this engine see its nonce go. */
static int
stop_engine(void)
{
	engine.nonce = 0;
	set_state(ENGINE_STARTING, "the engine is starting");
	return gpuq6_process_kill(&process);
}

static void
before_exit(int code, Datum argument)
{
	if (has_resigned)
		return;
	stop_engine();
	gpuq6_resign(
		&(EngineInfo){.state = ENGINE_STOPPED, .text = "the engine is stopped"});
}

static _Noreturn void
give_up(const char *reason)
{
	ereport(LOG, (errmsg("gpuq6 is not available: %s", reason)));
	stop_engine();
	set_state(ENGINE_UNAVAILABLE, reason);
	gpuq6_resign(&engine);
	has_resigned = true;
	proc_exit(0);
}

/* The next supervisor loads the new library, unless the postmaster has the old one. */
static _Noreturn void
give_way_to_other_build(void)
{
	has_resigned = !has_worked;
	if (has_worked)
		ereport(LOG,
				(errmsg("gpuq6 has been upgraded, and its supervisor will restart")));
	else
		gpuq6_give_up_for_now("gpuq6-engine is of another version than the loaded "
							  "library; finish installing, or restart the server");
	proc_exit(0);
}

/* Without a cause, the exit status tells. */
static void
engine_failed(const char *cause)
{
	int status = stop_engine();

	if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_OTHER_BUILD)
		give_way_to_other_build();
	if (cause == NULL)
		cause = wait_result_to_str(status);
	if (now_ms() - started_ms > HEALTHY_MS)
		nfailures = 0;
	pause_ms =
		nfailures++ == 0 ? 0 : Min(Max(2 * pause_ms, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
	alarm_ms = now_ms() + pause_ms;
	ereport(LOG, (errmsg("gpuq6 engine failed, and will restart in %ld ms: %s",
						 pause_ms, cause)));
	if (pause_ms > 0)
		set_state(ENGINE_FAILED, psprintf("the engine failed: %s", cause));
}

/* If the engine is gone, the next read says so. */
static void
send_config(void)
{
	const EngineSettings *settings = &gpuq6_engine_settings;
	EngineConfig		  config = {
				 .type = ORDER_CONFIG,
				 .hello = {engine.nonce},
				 .limit_bytes = (int64) settings->memory_limit_kb * 1024,
				 .host_limit_bytes = (int64) settings->host_memory_limit_kb * 1024,
				 .work_limit_bytes = (int64) settings->work_memory_limit_kb * 1024,
				 .staging_bytes = (uint64) settings->staging_size_mb << 20,
				 .device = settings->device,
				 .cpu_threads = settings->cpu_threads};

	(void) send(process.control_fd, &config, sizeof(config),
				MSG_NOSIGNAL | MSG_DONTWAIT);
	sent_settings = *settings;
}

/* The socket has room, since the engine waits for these before it asks for more. */
static void
send_changes(const WalRequest *request)
{
	static WalChanges changes;

	gpuq6_read_changes(request, &changes);
	if (send(process.control_fd, &changes,
			 offsetof(WalChanges, changes) + changes.count * sizeof(Change),
			 MSG_NOSIGNAL | MSG_DONTWAIT) < 0)
		engine_failed(NULL);
}

static void
start_engine(void)
{
	Error err;

	sent_settings = gpuq6_engine_settings;
	stop_engine();
	started_ms = alarm_ms = now_ms();
	nunanswered = 0;
	if (!pg_strong_random(&engine.nonce, sizeof(engine.nonce)))
		engine_failed("could not generate a random number");
	else if (!gpuq6_process_start(&process, &err))
		engine_failed(err.message);
	else
		send_config();
}

static int
ping_interval_ms(void)
{
	return Max(gpuq6_engine_timeout_ms, MIN_TIMEOUT_MS) / PINGS_PER_TIMEOUT;
}

static void
ping(void)
{
	alarm_ms = now_ms() + ping_interval_ms();
	if (nunanswered++ < PINGS_PER_TIMEOUT)
		kill(process.pid, PING_SIGNAL);
	else
		engine_failed("it did not respond within gpuq6.engine_timeout");
}

static void
read_report(void)
{
	Report report;

	if (recv(process.control_fd, &report, sizeof(report), 0) != sizeof(report))
	{
		engine_failed(NULL);
		return;
	}
	report.text[sizeof(report.text) - 1] = '\0';
	nunanswered = 0;

	switch (report.type)
	{
		case REPORT_READY:
			if (engine.state != ENGINE_READY)
				ereport(LOG, (errmsg("gpuq6 engine is ready on %s", report.text)));
			has_worked = true;
			engine.cpu_threads = (int) report.value;
			set_state(ENGINE_READY, report.text);
			break;
		case REPORT_UNAVAILABLE:
		case REPORT_FAILED:
			/* A GPU that was there before is likely to come back. */
			if (report.type == REPORT_UNAVAILABLE && !has_worked)
				give_up(report.text);
			engine_failed(report.text);
			break;
		case REPORT_ALIVE:
			if (report.value >= TIMEOUTS_PER_STEP * PINGS_PER_TIMEOUT)
				engine_failed("a kernel, a compiler or the driver is stuck");
			break;
		case REPORT_WANTS_WAL:
			send_changes(&report.wal);
			break;
		default:
			ereport(LOG, (errmsg("gpuq6 engine: %s", report.text)));
	}
}

/* Some settings can change in a running engine. */
static void
reload(void)
{
	ConfigReloadPending = false;
	ProcessConfigFile(PGC_SIGHUP);
	has_worked &= sent_settings.device == gpuq6_engine_settings.device;
	alarm_ms = Min(alarm_ms, now_ms() + ping_interval_ms());

	if (process.pid == 0 || memcmp(&sent_settings, &gpuq6_engine_settings,
								   offsetof(EngineSettings, memory_limit_kb)) != 0)
		start_engine();
	else if (memcmp(&sent_settings, &gpuq6_engine_settings, sizeof(EngineSettings)) !=
			 0)
		send_config();
	else
	{
		engine.reloaded_at = PgReloadTime;
		gpuq6_publish(&engine);
	}
}

static void
wait_and_act(void)
{
	bool has_alarm = process.pid == 0 || gpuq6_engine_timeout_ms > 0;
	int	 events = WaitLatchOrSocket(MyLatch,
									WL_LATCH_SET | WL_EXIT_ON_PM_DEATH |
										(has_alarm ? WL_TIMEOUT : 0) |
										(process.pid != 0 ? WL_SOCKET_READABLE : 0),
									process.control_fd, Max(alarm_ms - now_ms(), 0),
									gpuq6_wait_event(WAIT_SUPERVISOR_MAIN));

	ResetLatch(MyLatch);
	if (ShutdownRequestPending)
		return;
	if (ConfigReloadPending)
		reload();
	else if (events & WL_SOCKET_READABLE)
		read_report();

	if (now_ms() < alarm_ms)
		return;
	if (process.pid == 0)
		start_engine();
	else if (gpuq6_engine_timeout_ms > 0)
		ping();
}

void
gpuq6_supervisor_main(Datum argument)
{
	MemoryContext memory = AllocSetContextCreate(TopMemoryContext, "gpuq6 supervisor",
												 ALLOCSET_DEFAULT_SIZES);

	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
	pqsignal(SIGUSR2, SIG_IGN);
	BackgroundWorkerUnblockSignals();

	if (!gpuq6_become_supervisor())
		return;
	before_shmem_exit(before_exit, 0);

	while (!ShutdownRequestPending)
	{
		MemoryContextSwitchTo(memory);
		wait_and_act();
		MemoryContextReset(memory);
	}
}
