/*
 * shelf.c
 *	  The sides that a connection's queries have made.
 *
 * A side holds rows of one snapshot, so it is never shared or kept: the backend drops
 * the shelf at the end of each execution.
 *
 * LOCKING
 * A backend waits for each reply, so the lock only guards against one that does not.
 */
#include "engine/shelf.h"

#include <pthread.h>
#include <stdlib.h>

struct Shelf
{
	RefCount		refs;
	pthread_mutex_t lock;
	Side		   *sides[MAX_SIDE_PLACES];
};

Shelf *
shelf_create(void)
{
	Shelf *shelf = malloc(sizeof(Shelf));

	if (shelf != NULL)
		*shelf = (Shelf){.refs = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
	return shelf;
}

Shelf *
shelf_acquire(Shelf *shelf)
{
	ref_acquire(&shelf->refs);
	return shelf;
}

void
shelf_release(Shelf *shelf)
{
	if (shelf == NULL || !ref_release(&shelf->refs))
		return;
	for (int place = 0; place < MAX_SIDE_PLACES; place++)
		side_release(shelf->sides[place]);
	pthread_mutex_destroy(&shelf->lock);
	free(shelf);
}

/* Takes over the side. */
void
shelf_put(Shelf *shelf, uint32_t place, Side *side)
{
	Side *old;

	pthread_mutex_lock(&shelf->lock);
	old = shelf->sides[place];
	shelf->sides[place] = side;
	pthread_mutex_unlock(&shelf->lock);
	side_release(old);
}

/* Returns a reference, or NULL. */
Side *
shelf_get(Shelf *shelf, uint32_t place)
{
	Side *side;

	pthread_mutex_lock(&shelf->lock);
	side = shelf->sides[place];
	if (side != NULL)
		ref_acquire(&side->refs);
	pthread_mutex_unlock(&shelf->lock);
	return side;
}
