/*
 * main.c
 *	  gpuq6-engine: the process that owns the device.
 *
 * The supervisor starts it in the data directory; protocol.h describes how the two
 * talk.  The main thread tidies up, and the pool does everything else.  Nothing here
 * outlives the process, so it may end at any moment.
 */
#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/build.h"
#include "common/clock.h"
#include "common/process.h"
#include "engine/budget.h"
#include "engine/cache.h"
#include "engine/client.h"
#include "engine/journal.h"
#include "engine/keep.h"
#include "engine/kernel_store.h"
#include "engine/report.h"
#include "engine/staging.h"
#include "engine/tiers.h"
#include "runtime/seats.h"
#include "runtime/steps.h"

#define FOLLOW_INTERVAL_NS (NS_PER_SECOND / 10)
#define TIDY_INTERVAL_NS (2 * NS_PER_SECOND)

/* Threads without a seat: for the compilers, for requests, and for short queries. */
#define SPARE_THREADS (MAX_RUNNING_BUILDS + 6)

/* A few long queries at a time keep a GPU busy. */
#define GPU_SEATS 3

/* The default limits, as shares of the device's memory and of the host's. */
#define RESIDENT_SHARE 2
#define MARGIN_SHARE 8
#define HOST_SHARE 8

static bool
receive_config(EngineConfig *config)
{
	return recv(STDIN_FILENO, config, sizeof(*config), 0) == sizeof(*config);
}

static uint64_t
chosen_or(int64_t size_bytes, uint64_t default_bytes)
{
	return size_bytes >= 0 ? (uint64_t) size_bytes : default_bytes;
}

static uint64_t
host_limit(const EngineConfig *config)
{
	return chosen_or(config->host_limit_bytes,
					 device.cpu_threads > 0 ? 0 : host_memory() / HOST_SHARE);
}

/* Work gets what resident columns leave, less a margin. */
static void
apply_limits(const EngineConfig *config)
{
	uint64_t margin = device.memory_bytes / MARGIN_SHARE;
	uint64_t resident =
		chosen_or(config->limit_bytes, device.memory_bytes / RESIDENT_SHARE);
	uint64_t work = resident + 2 * margin < device.memory_bytes
						? device.memory_bytes - resident - margin
						: margin;

	budget_set_limit(
		op_greater(uint64_t, chosen_or(config->work_limit_bytes, work), 1));
	cache_set_limits(resident, host_limit(config));
}

/* If the system must kill a process for memory, any other would restart the server. */
static void
volunteer_for_oom_killer(void)
{
	int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	if (fd < 0)
		return;
	dprintf(fd, "1000");
	close(fd);
}

/* The directory's mode is what keeps other users from the socket. */
static bool
prepare_process(Error *err)
{
	struct rlimit files;

	/* Every backend may hold a connection. */
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
	{
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	volunteer_for_oom_killer();
	umask(0077);
	if ((mkdir(ENGINE_DIRECTORY, 0700) < 0 && errno != EEXIST) ||
		chmod(ENGINE_DIRECTORY, 0700) < 0)
		return error_set(err, "could not create \"" ENGINE_DIRECTORY "\": %s",
						 strerror(errno));
	return true;
}

static bool
start(const EngineConfig *config, Error *err)
{
	bool is_gpu = config->device != DEVICE_CPU;
	int	 nseats;

	if (!device.attach(err) || !prepare_process(err) ||
		!staging_create(config->staging_bytes, err))
		return false;
	nseats = is_gpu ? GPU_SEATS : device.cpu_threads;
	if (!seats_create(nseats, !is_gpu && nseats <= host_cores(), err))
		return false;
	slabs_set_limit(host_limit(config));
	apply_limits(config);
	return pool_start(nseats + SPARE_THREADS, is_gpu, device.attach, err) &&
		   clients_listen(&config->hello, err);
}

/* A new engine mends either. */
static void
check_health(void)
{
	Error err;

	if (access(ENGINE_SOCKET, F_OK) < 0 && errno == ENOENT)
		report_and_exit(REPORT_FAILED, "\"" ENGINE_SOCKET "\" has been removed");
	if (!device.is_usable(&err))
		report_and_exit(REPORT_FAILED, err.message);
}

/* Gives memory back to the system once the cache has stopped growing. */
static void
tidy(void)
{
	static uint64_t last_used_bytes;
	uint64_t		used_bytes;

	budget_expire();
	kernel_store_prune();
	cache_forget_dropped();
	dictionaries_forget_idle();
	slabs_trim();
	used_bytes = cache_status().used_bytes;
	if (used_bytes < last_used_bytes ||
		(used_bytes == last_used_bytes && !budget_was_used_lately()))
		device.trim();
	last_used_bytes = used_bytes;
}

static _Noreturn void
keep_house(void)
{
	for (uint64_t tidied_ns = clock_ns();;)
	{
		uint64_t start_ns = clock_ns();
		bool	 is_busy;

		step_begin();
		journal_follow();
		do
		{
			is_busy = tiers_balance();
			is_busy |= keep_tidy();
		} while (is_busy && clock_ns() - start_ns < FOLLOW_INTERVAL_NS);
		if (start_ns - tidied_ns > TIDY_INTERVAL_NS)
		{
			check_health();
			tidy();
			tidied_ns = start_ns;
		}
		if (!is_busy)
			usleep(FOLLOW_INTERVAL_NS / 1000);
	}
}

static void
supervisor_ready(Watch *watch)
{
	static union
	{
		uint64_t	 type;
		EngineConfig config;
		WalChanges	 changes;
	} order;
	ssize_t size_bytes = recv(watch->fd, &order, sizeof(order), 0);

	if (size_bytes <= 0)
		_exit(EXIT_SUCCESS);
	if (order.type == ORDER_CONFIG && size_bytes == sizeof(EngineConfig))
	{
		apply_limits(&order.config);
		report(REPORT_READY, device.cpu_threads, device.name);
	}
	else if (order.type != ORDER_CHANGES || !journal_note(&order.changes, size_bytes))
		report_and_exit(REPORT_FAILED, "the supervisor's message was damaged");
	if (!pool_watch(watch))
		report_and_exit(REPORT_FAILED, "could not wait for the supervisor");
}

int
main(int argc, char **argv)
{
	static Watch supervisor = {.ready = supervisor_ready, .fd = STDIN_FILENO};
	EngineConfig config;
	Error		 err;

	/*
	 * After a crash PostgreSQL uses lost LSNs again, so nothing resident may
	 * outlive the supervisor.  Should that have died already, the socket says so.
	 * An immediate shutdown's SIGQUIT comes here too, and must not dump core.
	 */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	signal(SIGQUIT, SIG_IGN);

	/* Debian starts PostgreSQL without one, and gcc then cannot find its own parts. */
	setenv("PATH", _PATH_DEFPATH, false);
	if (argc == 2 && strcmp(argv[1], gpuq6_build) != 0)
		return EXIT_OTHER_BUILD;
	if (argc != 2 || !receive_config(&config))
	{
		fprintf(stderr,
				"gpuq6-engine is started by the gpuq6 extension, not by hand\n");
		return EXIT_FAILURE;
	}

	steps_watch_thread();
	step_begin();
	if (!report_answer_pings(&err))
		report_and_exit(REPORT_FAILED, err.message);
	if (!device_open(&config, &err))
		report_and_exit(device.is_taken ? REPORT_FAILED : REPORT_UNAVAILABLE,
						err.message);
	if (!start(&config, &err))
		report_and_exit(REPORT_FAILED, err.message);
	report(REPORT_READY, device.cpu_threads, device.name);
	if (!pool_watch(&supervisor))
		report_and_exit(REPORT_FAILED, "could not wait for the supervisor");
	keep_house();
}
