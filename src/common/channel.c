/*
 * channel.c
 *	  The engine's socket, and passing a descriptor over it.
 *
 * These report failure as the system calls do, through errno.
 */
#include "common/channel.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/protocol.h"

static const struct sockaddr_un address = {.sun_family = AF_UNIX,
										   .sun_path = ENGINE_SOCKET};

typedef union Ancillary
{
	struct cmsghdr header;
	char		   space[CMSG_SPACE(sizeof(int))];
} Ancillary;

static int
close_failed(int fd)
{
	int saved_errno = errno;

	close(fd);
	errno = saved_errno;
	return -1;
}

/* Replaces any socket that an earlier engine left.  Accepting will not block. */
int
channel_listen(void)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	unlink(ENGINE_SOCKET);
	if (fd >= 0 && (bind(fd, (const struct sockaddr *) &address, sizeof(address)) < 0 ||
					listen(fd, SOMAXCONN) < 0))
		return close_failed(fd);
	return fd;
}

int
channel_connect(int socket_flags)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | socket_flags, 0);

	if (fd >= 0 && connect(fd, (const struct sockaddr *) &address, sizeof(address)) < 0)
		return close_failed(fd);
	return fd;
}

/* Sends all of "data" on a blocking socket, with "file_fd" unless that is -1. */
bool
channel_send(int socket_fd, const void *data, size_t size_bytes, int file_fd)
{
	struct iovec  vector = {(void *) data, size_bytes};
	struct msghdr message = {.msg_iov = &vector, .msg_iovlen = 1};
	Ancillary	  ancillary = {.space = {0}};

	if (file_fd >= 0)
	{
		ancillary.header.cmsg_len = CMSG_LEN(sizeof(int));
		ancillary.header.cmsg_level = SOL_SOCKET;
		ancillary.header.cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(&ancillary.header), &file_fd, sizeof(int));
		message.msg_control = &ancillary;
		message.msg_controllen = sizeof(ancillary);
	}
	while (vector.iov_len > 0)
	{
		ssize_t sent = sendmsg(socket_fd, &message, MSG_NOSIGNAL);

		if (sent < 0 && errno == EINTR)
			continue;
		if (sent < 0)
			return false;
		vector.iov_base = (char *) vector.iov_base + sent;
		vector.iov_len -= sent;
		message.msg_controllen = 0;
	}
	return true;
}

/* Like recv(), and sets *file_fd if a descriptor came with the bytes. */
ssize_t
channel_receive(int socket_fd, void *data, size_t size_bytes, int *file_fd)
{
	struct iovec  vector = {data, size_bytes};
	Ancillary	  ancillary;
	struct msghdr message = {.msg_iov = &vector,
							 .msg_iovlen = 1,
							 .msg_control = &ancillary,
							 .msg_controllen = sizeof(ancillary)};
	ssize_t		  received = recvmsg(socket_fd, &message, MSG_CMSG_CLOEXEC);

	if (received > 0 && message.msg_controllen >= CMSG_LEN(sizeof(int)))
		memcpy(file_fd, CMSG_DATA(&ancillary.header), sizeof(int));
	return received;
}
