/*
 * slabs.c
 *	  Pinned host memory for the codes that the device has no room for.
 *
 * To pin memory takes far longer than to fill a chunk, so it comes in slabs.  The limit
 * is on those, holes included.
 *
 * LOCKING
 * "lock" guards the variables here and all slabs, and may be taken under the
 * registry's.
 */
#include "engine/slabs.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

#define SLAB_BYTES ((size_t) 32 << 20)
#define UNIT_BYTES ((size_t) 1024)

struct Slab
{
	TAILQ_ENTRY(Slab) link;
	DeviceAddr memory;
	size_t	   nunits;
	size_t	   nfree;
	char	   taken[]; /* one flag for each unit */
};

typedef TAILQ_HEAD(SlabList, Slab) SlabList;

static SlabList		   slabs = TAILQ_HEAD_INITIALIZER(slabs); /* the last used first */
static uint64_t		   spare_bytes;							  /* of the limit */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Before the first use. */
void
slabs_set_limit(uint64_t limit_bytes)
{
	spare_bytes = limit_bytes;
}

static size_t
units_of(size_t size_bytes)
{
	return (size_bytes + UNIT_BYTES - 1) / UNIT_BYTES;
}

static bool
take_from(Slab *slab, size_t count, DeviceAddr *addr)
{
	char *end = slab->taken + slab->nunits;
	char *first = slab->taken;

	while (slab->nfree >= count &&
		   (first = memchr(first, false, end - first)) != NULL &&
		   count <= (size_t) (end - first))
	{
		char *obstacle = memchr(first, true, count);

		if (obstacle == NULL)
		{
			memset(first, true, count);
			slab->nfree -= count;
			*addr = slab->memory + (first - slab->taken) * UNIT_BYTES;
			return true;
		}
		first = obstacle;
	}
	return false;
}

/* The size has been taken out of what is spare.  The lock is not held. */
static Slab *
create_slab(size_t nunits, Error *err)
{
	Slab *slab = calloc(1, sizeof(Slab) + nunits);

	if (slab != NULL ? device.allocate_host(nunits * UNIT_BYTES, &slab->memory, err)
					 : error_no_memory(err))
	{
		slab->nunits = slab->nfree = nunits;
		return slab;
	}
	free(slab);
	return NULL;
}

/* The caller holds the lock, which this lets go of for a while. */
static Slab *
add_slab(size_t count, DeviceAddr *addr, Error *err)
{
	size_t nunits = op_lesser(size_t, spare_bytes, SLAB_BYTES) / UNIT_BYTES;
	Slab  *slab;

	if (nunits < count)
	{
		error_format(err, "gpuq6.host_memory_limit has been reached");
		return NULL;
	}
	spare_bytes -= nunits * UNIT_BYTES;
	pthread_mutex_unlock(&lock);
	slab = create_slab(nunits, err);
	pthread_mutex_lock(&lock);
	if (slab == NULL)
		spare_bytes += nunits * UNIT_BYTES;
	else
		take_from(slab, count, addr);
	return slab;
}

/* Returns the slab that the memory is in, or NULL.  The size must not be zero. */
Slab *
slabs_allocate(size_t size_bytes, DeviceAddr *addr, Error *err)
{
	/*
	 * One at a time, so that none finds the limit taken by a slab that it cannot see
	 * yet.
	 */
	static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
	Slab				  *slab;

	pthread_mutex_lock(&turn);
	pthread_mutex_lock(&lock);
	slab = TAILQ_FIRST(&slabs);
	while (slab != NULL && !take_from(slab, units_of(size_bytes), addr))
		slab = TAILQ_NEXT(slab, link);
	if (slab != NULL)
		TAILQ_REMOVE(&slabs, slab, link);
	else
		slab = add_slab(units_of(size_bytes), addr, err);
	if (slab != NULL)
		TAILQ_INSERT_HEAD(&slabs, slab, link);
	pthread_mutex_unlock(&lock);
	pthread_mutex_unlock(&turn);
	return slab;
}

/* No kernel may be using the memory. */
void
slab_release(Slab *slab, DeviceAddr addr, size_t size_bytes)
{
	pthread_mutex_lock(&lock);
	memset(slab->taken + (addr - slab->memory) / UNIT_BYTES, false,
		   units_of(size_bytes));
	slab->nfree += units_of(size_bytes);
	pthread_mutex_unlock(&lock);
}

static Slab *
remove_empty_slab(void)
{
	Slab *slab;

	pthread_mutex_lock(&lock);
	slab = TAILQ_LAST(&slabs, SlabList);
	while (slab != NULL && slab->nfree < slab->nunits)
		slab = TAILQ_PREV(slab, SlabList, link);
	if (slab != NULL)
	{
		TAILQ_REMOVE(&slabs, slab, link);
		spare_bytes += slab->nunits * UNIT_BYTES;
	}
	pthread_mutex_unlock(&lock);
	return slab;
}

/* Gives the empty ones back to the system. */
void
slabs_trim(void)
{
	for (Slab *slab; (slab = remove_empty_slab()) != NULL; free(slab))
		device.release_host(slab->memory);
}
