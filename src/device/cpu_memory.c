/*
 * cpu_memory.c
 *	  The cpu device's memory.
 *
 * malloc() gets each large block anew from the system, whose page faults cost more than
 * a query's work on it.  So those ask for huge pages, and the last few are kept as
 * spares.
 *
 * LOCKING
 * "lock" guards the spares.
 */
#include "device/cpu_memory.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#define HUGE_PAGE_BYTES ((size_t) 2 << 20)
#define MIN_LARGE_BYTES ((size_t) 6 << 20)
#define MAX_SPARES 16

/* Of the device's memory. */
#define SPARE_SHARE 8

static void			  *spares[MAX_SPARES]; /* the oldest first */
static int			   nspares;
static size_t		   spare_bytes;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *
remove_spare(int index)
{
	void *block = spares[index];

	spare_bytes -= malloc_usable_size(block);
	memmove(&spares[index], &spares[index + 1], (--nspares - index) * sizeof(void *));
	return block;
}

static void *
allocate_large(size_t size_bytes)
{
	void *block = NULL;

	pthread_mutex_lock(&lock);
	for (int i = nspares - 1; block == NULL && i >= 0; i--)
	{
		if (malloc_usable_size(spares[i]) - size_bytes <= size_bytes / 4)
			block = remove_spare(i);
	}
	pthread_mutex_unlock(&lock);
	if (block == NULL && posix_memalign(&block, HUGE_PAGE_BYTES, size_bytes) == 0)
		madvise(block, size_bytes, MADV_HUGEPAGE);
	return block;
}

bool
cpu_allocate(size_t size_bytes, DeviceAddr *addr, Error *err)
{
	*addr = (DeviceAddr) (size_bytes < MIN_LARGE_BYTES ? malloc(size_bytes)
													   : allocate_large(size_bytes));
	return *addr != 0 || error_no_memory(err);
}

/* The caller holds the lock. */
static void
keep_at_most(int count, size_t size_bytes)
{
	while (nspares > count || spare_bytes > size_bytes)
		free(remove_spare(0));
}

void
cpu_release(DeviceAddr addr)
{
	size_t size_bytes = malloc_usable_size((void *) addr);

	if (size_bytes < MIN_LARGE_BYTES)
	{
		free((void *) addr);
		return;
	}
	pthread_mutex_lock(&lock);
	spares[nspares++] = (void *) addr;
	spare_bytes += size_bytes;
	keep_at_most(MAX_SPARES - 1, device.memory_bytes / SPARE_SHARE);
	pthread_mutex_unlock(&lock);
}

void
cpu_trim(void)
{
	pthread_mutex_lock(&lock);
	keep_at_most(0, 0);
	pthread_mutex_unlock(&lock);
	malloc_trim(0);
}
