/*
 * process.c
 *	  Starting a program, and what this one may use.
 *
 * No shell is involved, and the program inherits no signal settings and no
 * descriptor other than the standard three.
 */
#include "common/process.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

bool
process_start(const char *const argv[], const int standard_fds[3], pid_t *pid,
			  Error *err)
{
	posix_spawn_file_actions_t files;
	posix_spawnattr_t		   attributes;
	sigset_t				   signals;
	int						   code = 0;

	posix_spawn_file_actions_init(&files);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes,
							 POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigfillset(&signals);
	posix_spawnattr_setsigdefault(&attributes, &signals);

	for (int fd = 0; code == 0 && fd <= STDERR_FILENO; fd++)
		code = posix_spawn_file_actions_adddup2(&files, standard_fds[fd], fd);
	if (code == 0)
		code = posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
	if (code == 0)
		code = posix_spawnp(pid, argv[0], &files, &attributes, (char **) argv, environ);

	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&files);
	if (code != 0)
		return error_set(err, "could not run \"%s\": %s", argv[0], strerror(code));
	return true;
}

/* Returns the status in the form of waitpid(). */
int
process_wait(pid_t pid)
{
	int status = -1;

	while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
		;
	return status;
}

/* The cores that this process may run on. */
int
host_cores(void)
{
	cpu_set_t cores;

	return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

/* In bytes. */
uint64_t
host_memory(void)
{
	return (uint64_t) sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}
