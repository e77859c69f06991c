/*
 * driver.h
 *	  An engine of one's own, without PostgreSQL.
 */
#ifndef GPUQ6_DRIVER_H
#define GPUQ6_DRIVER_H

#include <sys/types.h>

#include "common/protocol.h"
#include "common/wire.h"

typedef struct Driver
{
	pid_t	   pid;
	int		   control_fd;
	int		   socket_fd;
	char	   device[ERROR_MESSAGE_SIZE];
	char	  *staging;
	size_t	   staging_bytes;
	WireWriter request;
	WireWriter reply;
} Driver;

/* All of these exit on failure.  The engine runs in the current directory. */
extern _Noreturn void die(const char *message);
extern void		  driver_start(Driver *driver, const char *engine, EngineConfig config);
extern void		  driver_stop(Driver *driver);
extern void		  driver_send(Driver *driver);
extern WireReader driver_call(Driver *driver, MessageType expected);

#endif /* GPUQ6_DRIVER_H */
