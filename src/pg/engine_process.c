/*
 * engine_process.c
 *	  The engine as the supervisor's child.
 *
 * The supervisor also adopts the compilers of an engine that dies.  In a container they
 * would go to the postmaster, which takes any child that is killed for a crash.
 */
#include "postgres.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "miscadmin.h"
#include "utils/wait_event.h"

#include "common/build.h"
#include "common/process.h"
#include "common/protocol.h"
#include "pg/engine_process.h"
#include "pg/waits.h"

/* The next engine needs its memory, but one that is stuck in the driver never exits. */
#define EXIT_WAIT_MS 5000

bool
gpuq6_process_start(EngineProcess *process, Error *err)
{
	char		path[MAXPGPATH];
	const char *argv[] = {path, gpuq6_build, NULL};
	int			sockets[2];
	pid_t		pid;

	snprintf(path, sizeof(path), "%s/gpuq6-engine", pkglib_path);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets) < 0)
		return error_set(err, "could not create a socket: %s", strerror(errno));
	if (process_start(argv, (int[]){sockets[1], STDERR_FILENO, STDERR_FILENO}, &pid,
					  err))
		*process = (EngineProcess){pid, sockets[0]};
	else
		close(sockets[0]);
	close(sockets[1]);
	return process->pid != 0;
}

/*
 * Returns the status in the form of waitpid().  The engine has nothing to save.  Its
 * compilers are in our process group, and we ignore SIGUSR2.
 */
int
gpuq6_process_kill(EngineProcess *process)
{
	int engine_status = SIGKILL;
	int status;

	if (process->pid == 0)
		return 0;
	kill(process->pid, SIGKILL);
	pgstat_report_wait_start(gpuq6_wait_event(WAIT_ENGINE_EXIT));
	for (int waited_ms = 0; waited_ms < EXIT_WAIT_MS; waited_ms++)
	{
		pid_t pid = waitpid(-1, &status, WNOHANG);

		if (pid < 0)
			break;
		if (pid == process->pid)
			engine_status = status;
		kill(-MyProcPid, SIGUSR2);
		if (pid == 0)
			pg_usleep(1000);
	}
	pgstat_report_wait_end();

	unlink(ENGINE_SOCKET);
	close(process->control_fd);
	*process = (EngineProcess){0};
	return engine_status;
}
