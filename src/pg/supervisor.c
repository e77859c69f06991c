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
#include <unistd.h>

#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "utils/guc.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "common/process.h"
#include "common/protocol.h"
#include "pg/state.h"
#include "pg/wal.h"

/* A first failure is made good at once; the pause then doubles with each one. */
#define FIRST_PAUSE_MS 500
#define LONGEST_PAUSE_MS 60000

/* An engine that ran for this long has made up for earlier failures. */
#define HEALTHY_MS 60000

extern PGDLLEXPORT void gpuq6_supervisor_main(Datum argument);

static EngineInfo	  engine;
static EngineSettings sent_settings;
static int			  control_fd = -1;
static TimestampTz	  started_at;
static int			  nfailures; /* in a row */
static long			  pause_ms;

static void
set_state(EngineState state, const char *text)
{
	engine.state = state;
	strlcpy(engine.text, text, sizeof(engine.text));
	engine.settings = sent_settings;
	engine.reloaded_at = PgReloadTime;
	gpuq6_publish(&engine);
}

/* Returns the exit status.  The engine has nothing to save, so it is just killed. */
static int
stop_engine(void)
{
	int status = 0;

	if (engine.pid != 0)
	{
		kill(engine.pid, SIGKILL);
		status = process_wait(engine.pid);
		unlink(ENGINE_SOCKET);
	}
	if (control_fd >= 0)
		close(control_fd);
	engine.pid = 0;
	control_fd = -1;
	return status;
}

static void
before_exit(int code, Datum argument)
{
	stop_engine();
	if (engine.state != ENGINE_UNAVAILABLE)
		engine = (EngineInfo){.state = ENGINE_STOPPED, .text = "the engine is stopped"};
	gpuq6_resign(&engine);
}

static _Noreturn void
give_up(const char *reason)
{
	ereport(LOG, (errmsg("gpuq6 is not available: %s", reason)));
	stop_engine();
	set_state(ENGINE_UNAVAILABLE, reason);
	proc_exit(0);
}

/* If the engine is gone, the next read says so. */
static void
send_config(void)
{
	const EngineSettings *settings = &gpuq6_engine_settings;
	EngineConfig		  config = {
				 .type = ORDER_CONFIG,
				 .hello = {PROTOCOL_VERSION, engine.nonce},
				 .limit_bytes = (int64) settings->memory_limit_kb * 1024,
				 .host_limit_bytes = (int64) settings->host_memory_limit_kb * 1024,
				 .work_limit_bytes = (int64) settings->work_memory_limit_kb * 1024,
				 .staging_bytes = (uint64) settings->staging_size_mb << 20,
				 .device = settings->device,
				 .cpu_threads = settings->cpu_threads};

	(void) send(control_fd, &config, sizeof(config), MSG_NOSIGNAL | MSG_DONTWAIT);
	sent_settings = *settings;
}

/* The socket has room, since the engine waits for these before it asks for more. */
static void
send_changes(const WalRequest *request)
{
	static WalChanges changes;

	gpuq6_read_changes(request, &changes);
	if (send(control_fd, &changes,
			 offsetof(WalChanges, changes) + changes.count * sizeof(Change),
			 MSG_NOSIGNAL | MSG_DONTWAIT) < 0)
		kill(engine.pid, SIGKILL);
}

static void
start_engine(void)
{
	char		path[MAXPGPATH];
	const char *argv[] = {path, NULL};
	int			sockets[2];
	Error		err;
	bool		started;

	stop_engine();
	snprintf(path, sizeof(path), "%s/gpuq6-engine", pkglib_path);
	sent_settings = gpuq6_engine_settings;
	if (!pg_strong_random(&engine.nonce, sizeof(engine.nonce)) ||
		socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets) < 0)
		give_up(psprintf("could not prepare to start the engine: %m"));

	control_fd = sockets[0];
	started = process_start(argv, sockets[1], STDERR_FILENO, &engine.pid, &err);
	close(sockets[1]);
	if (!started)
		give_up(err.message);

	started_at = GetCurrentTimestamp();
	send_config();
	set_state(ENGINE_STARTING, "the engine is starting");
}

static void
engine_died(void)
{
	char *status = wait_result_to_str(stop_engine());
	char *reason = psprintf("the engine failed: %s", status);

	if (TimestampDifferenceExceeds(started_at, GetCurrentTimestamp(), HEALTHY_MS))
		nfailures = 0;
	pause_ms =
		nfailures++ == 0 ? 0 : Min(Max(2 * pause_ms, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
	ereport(LOG, (errmsg("gpuq6 engine failed, and will restart in %ld ms", pause_ms),
				  errdetail_internal("%s", status)));

	if (pause_ms == 0)
		start_engine();
	else
		set_state(ENGINE_FAILED, reason);
	pfree(status);
	pfree(reason);
}

static void
read_report(void)
{
	Report report;

	if (recv(control_fd, &report, sizeof(report), 0) != sizeof(report))
	{
		engine_died();
		return;
	}
	report.text[sizeof(report.text) - 1] = '\0';

	switch (report.type)
	{
		case REPORT_READY:
			if (engine.state != ENGINE_READY)
				ereport(LOG, (errmsg("gpuq6 engine is ready on %s", report.text)));
			engine.cpu_threads = (int) report.value;
			set_state(ENGINE_READY, report.text);
			break;
		case REPORT_UNAVAILABLE:
			give_up(report.text);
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

	if (engine.pid == 0 || memcmp(&sent_settings, &gpuq6_engine_settings,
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

void
gpuq6_supervisor_main(Datum argument)
{
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
	BackgroundWorkerUnblockSignals();

	if (!gpuq6_become_supervisor())
		return;
	before_shmem_exit(before_exit, 0);
	start_engine();

	while (!ShutdownRequestPending)
	{
		int awaited = engine.pid != 0 ? WL_SOCKET_READABLE : WL_TIMEOUT;
		int events =
			WaitLatchOrSocket(MyLatch, WL_LATCH_SET | WL_EXIT_ON_PM_DEATH | awaited,
							  control_fd, pause_ms, PG_WAIT_EXTENSION);

		ResetLatch(MyLatch);
		if (ShutdownRequestPending)
			break;
		if (ConfigReloadPending)
			reload();
		else if (events & WL_SOCKET_READABLE)
			read_report();
		else if (events & WL_TIMEOUT)
			start_engine();
	}
}
