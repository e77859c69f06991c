/*
 * peer.c
 *	  The way back to a backend.
 *
 * A backend has at most one request outstanding, so replies need no lock, and
 * all but the longest fit the socket's buffer.  If one cannot be sent, the
 * connection is shut down, which both ends then notice.
 */
#include "engine/peer.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/channel.h"

/* How long a backend that does not read may hold up a thread. */
#define SEND_TIMEOUT_SECONDS 10

/* Takes over the descriptor, even if it fails. */
Peer *
peer_create(int fd)
{
	struct timeval timeout = {.tv_sec = SEND_TIMEOUT_SECONDS};
	Peer		  *peer = malloc(sizeof(Peer));

	if (peer == NULL)
	{
		close(fd);
		return NULL;
	}
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
	*peer = (Peer){.refs = 1, .fd = fd};
	return peer;
}

Peer *
peer_acquire(Peer *peer)
{
	ref_acquire(&peer->refs);
	return peer;
}

void
peer_release(Peer *peer)
{
	if (peer == NULL || !ref_release(&peer->refs))
		return;
	close(peer->fd);
	free(peer);
}

/* Its queries stop when they next look. */
void
peer_close(Peer *peer)
{
	shutdown(peer->fd, SHUT_RDWR);
	peer->has_left = true;
}

/* Sends and frees the message, with a descriptor unless "file_fd" is -1. */
void
peer_send(Peer *peer, WireWriter *message, int file_fd)
{
	if (!wire_end(message) ||
		!channel_send(peer->fd, message->data, message->size_bytes, file_fd))
		shutdown(peer->fd, SHUT_RDWR);
	wire_free(message);
}

void
peer_reply(Peer *peer, uint32_t type, const void *body, size_t body_bytes,
		   const void *array, size_t array_bytes)
{
	WireWriter message = {0};

	wire_begin(&message, type);
	wire_put_bytes(&message, body, body_bytes);
	wire_put_bytes(&message, array, array_bytes);
	peer_send(peer, &message, -1);
}
