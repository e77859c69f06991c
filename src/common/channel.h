/*
 * channel.h
 *	  The engine's socket, and passing a descriptor over it.
 */
#ifndef GPUQ6_CHANNEL_H
#define GPUQ6_CHANNEL_H

#include <stdbool.h>
#include <sys/types.h>

extern int	   channel_listen(void);
extern int	   channel_connect(int socket_flags);
extern bool	   channel_send(int socket_fd, const void *data, size_t size_bytes,
							int file_fd);
extern ssize_t channel_receive(int socket_fd, void *data, size_t size_bytes,
							   int *file_fd);

#endif /* GPUQ6_CHANNEL_H */
