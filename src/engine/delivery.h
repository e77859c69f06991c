/*
 * delivery.h
 *	  Sending a result's groups to the backend, a message at a time.
 */
#ifndef GPUQ6_DELIVERY_H
#define GPUQ6_DELIVERY_H

#include "engine/dictionary.h"
#include "engine/groups.h"
#include "engine/peer.h"

/* The groups that a connection has yet to fetch, if any. */
typedef struct Delivery Delivery;

extern Delivery *delivery_create(void);
extern Delivery *delivery_acquire(Delivery *delivery);
extern void		 delivery_release(Delivery *delivery);

extern void delivery_begin(Delivery *delivery, GroupTable *groups,
						   Dictionary *const *dictionaries, int nkeys);
extern bool delivery_write(Delivery *delivery, WireWriter *out);

#endif /* GPUQ6_DELIVERY_H */
