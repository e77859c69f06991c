/*
 * staging.c
 *	  The pinned memory through which loaders hand pieces to the device.
 *
 * One anonymous file serves all queries, so its size bounds the data in flight.
 * When it is full, loaders wait their turn.  A loader reserves only when its
 * piece is decoded, and needs nothing else before it submits, so every
 * reservation is released without help from those who wait.
 *
 * A loader prefers the place that it had last time, whose pages are already in
 * its page tables.
 *
 * LOCKING
 * "lock" guards "taken" and "waiting".
 */
#include "engine/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "device/device.h"

#define UNIT_BYTES ((size_t) 256 * 1024)

static int			   file_fd;
static char			  *memory;
static size_t		   nunits;
static char			  *taken; /* one flag for each unit */
static TaskList		   waiting = STAILQ_HEAD_INITIALIZER(waiting);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* All of it is allocated now, or a lack of memory would be a SIGBUS in a backend. */
bool
staging_create(size_t size_bytes, Error *err)
{
	nunits = size_bytes / UNIT_BYTES;
	taken = calloc(nunits, 1);
	file_fd = memfd_create("gpuq6-staging", MFD_CLOEXEC);
	if (taken == NULL || file_fd < 0 ||
		fallocate(file_fd, 0, 0, (off_t) size_bytes) < 0 ||
		(memory = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_fd,
					   0)) == MAP_FAILED)
		return error_set(err, "could not create the staging memory: %s",
						 strerror(errno));
	return device.pin(memory, size_bytes, err);
}

int
staging_file(void)
{
	return file_fd;
}

size_t
staging_size(void)
{
	return nunits * UNIT_BYTES;
}

const char *
staging_memory(const Reservation *reservation)
{
	return memory + reservation->offset_bytes;
}

static size_t
units_of(const Reservation *reservation)
{
	return (reservation->size_bytes + UNIT_BYTES - 1) / UNIT_BYTES;
}

static bool
take_at(Reservation *reservation, size_t first)
{
	size_t count = units_of(reservation);

	if (first + count > nunits || memchr(taken + first, true, count) != NULL)
		return false;
	memset(taken + first, true, count);
	reservation->offset_bytes = first * UNIT_BYTES;
	return true;
}

static bool
take(Reservation *reservation)
{
	if (take_at(reservation, reservation->offset_bytes / UNIT_BYTES))
		return true;
	for (size_t first = 0; first < nunits; first++)
	{
		if (take_at(reservation, first))
			return true;
	}
	return false;
}

/* In order of arrival, so that small pieces cannot starve a large one. */
static void
grant_waiting(void)
{
	Task *task;

	while ((task = STAILQ_FIRST(&waiting)) != NULL &&
		   take(container_of(task, Reservation, granted)))
		task_list_release_first(&waiting);
}

/*
 * Takes the creator's place as the producer of reservation->granted.  The size
 * must not exceed staging_size().
 */
void
staging_reserve(Reservation *reservation)
{
	pthread_mutex_lock(&lock);
	STAILQ_INSERT_TAIL(&waiting, &reservation->granted, link);
	grant_waiting();
	pthread_mutex_unlock(&lock);
}

void
staging_release(const Reservation *reservation)
{
	pthread_mutex_lock(&lock);
	memset(taken + reservation->offset_bytes / UNIT_BYTES, false,
		   units_of(reservation));
	grant_waiting();
	pthread_mutex_unlock(&lock);
}
