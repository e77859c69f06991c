/*
 * report.c
 *	  Telling the supervisor, and through it the server log.
 */
#include "engine/report.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/clock.h"
#include "runtime/steps.h"

#define REMEMBERED_LINES 16

static sigset_t pings;

/* A failure means that the supervisor is gone, which ends the engine. */
void
report_send(const Report *message)
{
	send(STDIN_FILENO, message, sizeof(*message), MSG_NOSIGNAL);
}

void
report(ReportType type, uint32_t value, const char *text)
{
	Report message = {.type = type, .value = value};

	snprintf(message.text, sizeof(message.text), "%s", text);
	report_send(&message);
}

/* Unless the same has been said lately. */
void
report_log(const char *text)
{
	static struct
	{
		Error	 line;
		uint64_t quiet_until_ns;
	} said[REMEMBERED_LINES];
	static unsigned		   nsaid;
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	uint64_t			   now_ns = clock_ns();
	bool				   is_new = true;

	pthread_mutex_lock(&lock);
	for (int i = 0; i < REMEMBERED_LINES; i++)
		is_new &=
			now_ns >= said[i].quiet_until_ns || strcmp(said[i].line.message, text) != 0;
	if (is_new)
	{
		error_format(&said[nsaid % REMEMBERED_LINES].line, "%s", text);
		said[nsaid++ % REMEMBERED_LINES].quiet_until_ns = now_ns + QUIET_LOG_NS;
	}
	pthread_mutex_unlock(&lock);
	if (is_new)
		report(REPORT_LOG, 0, text);
}

/* Exit handlers would pull the libraries out from under the pool. */
void
report_and_exit(ReportType type, const char *reason)
{
	report(type, 0, reason);
	_exit(EXIT_FAILURE);
}

static void *
answer_pings(void *argument)
{
	for (int number; sigwait(&pings, &number) == 0;)
		report(REPORT_ALIVE, steps_grow_older(), "");
	return NULL;
}

/*
 * By a thread of its own, so that an engine with too much to do does not seem dead.  No
 * other thread may have been started yet.
 */
bool
report_answer_pings(Error *err)
{
	pthread_t thread;
	int		  code;

	sigemptyset(&pings);
	sigaddset(&pings, PING_SIGNAL);
	pthread_sigmask(SIG_BLOCK, &pings, NULL);
	code = pthread_create(&thread, NULL, answer_pings, NULL);
	return code == 0 || error_set(err, "could not start a thread: %s", strerror(code));
}
