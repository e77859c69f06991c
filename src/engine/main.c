/*
 * main.c
 *	  gpuq6-engine: the process that owns the device.
 *
 * The supervisor starts it in the data directory; protocol.h describes how the
 * two talk.  The main thread listens to the supervisor and tidies up, and the
 * pool does everything else.  Nothing here outlives the process, so it may end
 * at any moment.
 */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/cache.h"
#include "engine/client.h"
#include "engine/groups.h"
#include "engine/kernel_store.h"
#include "engine/report.h"
#include "engine/staging.h"

#define TIDY_INTERVAL_MS 2000

/* Threads beyond those that compute: for the compilers, and for requests. */
#define SPARE_THREADS (MAX_RUNNING_BUILDS + 1)

/* A GPU is kept busy by a few streams. */
#define GPU_THREADS 8

static bool
receive_config(EngineConfig *config)
{
	return recv(STDIN_FILENO, config, sizeof(*config), 0) == sizeof(*config);
}

static void
apply_limit(const EngineConfig *config)
{
	cache_set_limit(config->limit_bytes < 0 ? device.default_limit_bytes
											: (uint64_t) config->limit_bytes);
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
	int	 nthreads;

	if (config->hello.version != PROTOCOL_VERSION)
		return error_set(err, "the engine's version differs from the loaded library's");
	if (!device_open(config, err) || !device.attach(err) || !prepare_process(err) ||
		!staging_create(config->staging_bytes, err))
		return false;
	apply_limit(config);

	nthreads = (is_gpu ? GPU_THREADS : device.cpu_threads) + SPARE_THREADS;
	return pool_start(nthreads, is_gpu, device.attach, err) &&
		   clients_listen(&config->hello, err);
}

/* Gives memory back to the system once the cache has stopped growing. */
static void
tidy(void)
{
	static uint64_t last_used_bytes;
	uint64_t		used_bytes;

	kernel_store_prune();
	cache_forget_dropped();
	dictionaries_forget_idle();
	used_bytes = cache_status().used_bytes;
	if (used_bytes < last_used_bytes ||
		(used_bytes == last_used_bytes && !groups_were_used_lately()))
		device.trim();
	last_used_bytes = used_bytes;
}

static void
serve_supervisor(void)
{
	struct pollfd supervisor = {.fd = STDIN_FILENO, .events = POLLIN};
	EngineConfig  config;

	for (;;)
	{
		if (poll(&supervisor, 1, TIDY_INTERVAL_MS) > 0)
		{
			if (!receive_config(&config))
				return;
			apply_limit(&config);
			report(REPORT_READY, device.cpu_threads, device.name);
		}
		tidy();
	}
}

int
main(void)
{
	EngineConfig config;
	Error		 err;

	/*
	 * After a crash PostgreSQL uses lost LSNs again, so nothing resident may
	 * outlive the supervisor.  Should that have died already, the socket says so.
	 */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (!receive_config(&config))
	{
		fprintf(stderr,
				"gpuq6-engine is started by the gpuq6 extension, not by hand\n");
		return EXIT_FAILURE;
	}
	if (!start(&config, &err))
	{
		report(REPORT_UNAVAILABLE, 0, err.message);
		_exit(EXIT_FAILURE);
	}
	report(REPORT_READY, device.cpu_threads, device.name);
	serve_supervisor();

	/* Exit handlers would pull the libraries out from under the pool. */
	_exit(EXIT_SUCCESS);
}
