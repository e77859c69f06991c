/*
 * shelf.h
 *	  The sides that a connection's queries have made.
 */
#ifndef GPUQ6_SHELF_H
#define GPUQ6_SHELF_H

#include "engine/side.h"

typedef struct Shelf Shelf;

extern Shelf *shelf_create(void);
extern Shelf *shelf_acquire(Shelf *shelf);
extern void	  shelf_release(Shelf *shelf);

extern void	 shelf_put(Shelf *shelf, uint32_t place, Side *side);
extern Side *shelf_get(Shelf *shelf, uint32_t place);

#endif /* GPUQ6_SHELF_H */
