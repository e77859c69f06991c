/*
 * peer.h
 *	  The way back to a backend.
 */
#ifndef GPUQ6_PEER_H
#define GPUQ6_PEER_H

#include "common/wire.h"
#include "runtime/refcount.h"

/* Owns the socket, so that a late reply cannot reach a reused descriptor. */
typedef struct Peer
{
	RefCount	refs;
	int			fd;
	atomic_bool has_left;
} Peer;

extern Peer *peer_create(int fd);
extern Peer *peer_acquire(Peer *peer);
extern void	 peer_close(Peer *peer);
extern void	 peer_release(Peer *peer);
extern void	 peer_send(Peer *peer, WireWriter *message, int file_fd);
extern void	 peer_reply(Peer *peer, uint32_t type, const void *body, size_t body_bytes,
						const void *array, size_t array_bytes);

#endif /* GPUQ6_PEER_H */
