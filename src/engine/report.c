/*
 * report.c
 *	  Telling the supervisor, and through it the server log.
 */
#include "engine/report.h"

#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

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
