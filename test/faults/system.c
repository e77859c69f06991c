/*
 * system.c
 *	  A library for LD_PRELOAD that makes the engine's system calls fail.
 *
 *	crash			it dies as it starts
 *	other build		it is started as if by another version
 *	no memory		one in "argument" allocations fails
 *	no staging		that memory cannot be allocated
 *	full disk		files cannot be written
 *
 * These strike at one type of message, a request or a reply:
 *
 *	hold			the thread waits there until the fault is lifted
 *	garble			bit "argument" is inverted, counting round the message
 *	truncate		the connection ends within it
 *
 * Queries are also saved in $GPUQ6_FAULT_CORPUS, if that is set.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/protocol.h"
#include "control.h"

#define REAL(function) \
	({ \
		static __typeof__(&function) _Atomic real; \
		if (real == NULL) \
			real = dlsym(RTLD_NEXT, #function); \
		atomic_load(&real); \
	})

#define NAME(type) [MSG_##type] = #type

static const char *const message_names[] = {
	NAME(HELLO), NAME(QUERY),  NAME(OFFER),	  NAME(FINISH), NAME(RESULT),
	NAME(FETCH), NAME(GROUPS), NAME(ABANDON), NAME(ADMIT),	NAME(STAGING),
	NAME(NEXT),	 NAME(TASK),   NAME(ENCODE),  NAME(CODES),	NAME(RESERVE),
	NAME(SLOT),	 NAME(SUBMIT), NAME(STATUS),  NAME(LIST),	NAME(EVICT)};

Control *control;

bool
fault_is(const char *name)
{
	return control != NULL && strcmp(control->fault, name) == 0;
}

bool
fault_strikes(const char *name)
{
	return fault_is(name) && ++control->nhits > 0;
}

__attribute__((constructor)) static void
attach(int argc, char **argv)
{
	const char *path = getenv("GPUQ6_FAULT_FILE");
	int			fd;

	if (path == NULL || argc != 2 || strstr(argv[0], "engine") == NULL ||
		(fd = open(path, O_RDWR)) < 0)
		return;
	control = mmap(NULL, sizeof(Control), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (fault_strikes("crash"))
		raise(SIGKILL);
	if (fault_strikes("other build"))
		argv[1][0] = 'x';
}

/* Memory. */

static bool
allocation_fails(void)
{
	if (!fault_is("no memory") || random() % control->argument != 0)
		return false;
	control->nhits++;
	errno = ENOMEM;
	return true;
}

static void *
counted(void *block, int sign)
{
	if (control != NULL)
		control->heap_bytes += sign * (long) malloc_usable_size(block);
	return block;
}

void *
malloc(size_t size)
{
	return allocation_fails() ? NULL : counted(REAL(malloc)(size), 1);
}

void *
calloc(size_t count, size_t size)
{
	return allocation_fails() ? NULL : counted(REAL(calloc)(count, size), 1);
}

void *
realloc(void *block, size_t size)
{
	return allocation_fails() ? NULL
							  : counted(REAL(realloc)(counted(block, -1), size), 1);
}

void *
aligned_alloc(size_t alignment, size_t size)
{
	return allocation_fails() ? NULL : counted(REAL(aligned_alloc)(alignment, size), 1);
}

int
posix_memalign(void **block, size_t alignment, size_t size)
{
	int code =
		allocation_fails() ? ENOMEM : REAL(posix_memalign)(block, alignment, size);

	if (code == 0)
		counted(*block, 1);
	return code;
}

void
free(void *block)
{
	REAL(free)(counted(block, -1));
}

int
fallocate(int fd, int mode, off_t offset, off_t size)
{
	errno = ENOMEM;
	return fault_strikes("no staging") ? -1 : REAL(fallocate)(fd, mode, offset, size);
}

/* The pool's semaphore is written with eventfd_write(), and stdio does not come here. */
ssize_t
write(int fd, const void *data, size_t size)
{
	if (!fault_strikes("full disk"))
		return REAL(write)(fd, data, size);
	return REAL(write)(fd, data, size / 2);
}

/* Messages. */

static bool
strikes_at(const char *name, const WireHeader *message)
{
	return fault_is(name) && message->type < sizeof(message_names) / sizeof(char *) &&
		   strcmp(control->message, message_names[message->type]) == 0 &&
		   fault_strikes(name);
}

/* Returns how many of the bytes are left. */
static size_t
meddle(WireHeader *message, size_t size)
{
	if (size < sizeof(WireHeader) || message->size_bytes % sizeof(uint64_t) != 0 ||
		message->size_bytes > size || message->size_bytes == 0)
		return size;
	if (strikes_at("hold", message))
	{
		while (fault_is("hold"))
			usleep(1000);
	}
	if (strikes_at("truncate", message))
		return control->argument % message->size_bytes;
	if (strikes_at("garble", message))
		((char *) message)[control->argument / 8 % message->size_bytes] ^=
			1 << control->argument % 8;
	return size;
}

static void
save_query(const WireHeader *message, size_t size)
{
	const char *directory = getenv("GPUQ6_FAULT_CORPUS");
	char		path[4096];
	FILE	   *file;

	if (directory == NULL || size < sizeof(WireHeader) || message->type != MSG_QUERY ||
		message->size_bytes != size)
		return;
	snprintf(path, sizeof(path), "%s/%zu", directory, size);
	if ((file = fopen(path, "wxe")) == NULL)
		return;
	fwrite(message + 1, size - sizeof(WireHeader), 1, file);
	fclose(file);
}

ssize_t
recv(int fd, void *data, size_t size, int flags)
{
	ssize_t received = REAL(recv)(fd, data, size, flags);
	ssize_t left;

	if (control == NULL || fd == STDIN_FILENO || received <= 0)
		return received;
	save_query(data, received);
	left = (ssize_t) meddle(data, received);
	if (left < received)
		shutdown(fd, SHUT_RDWR);
	return left;
}

ssize_t
sendmsg(int fd, const struct msghdr *message, int flags)
{
	struct iovec *data = message->msg_iov;
	size_t		  left =
		   control != NULL ? meddle(data->iov_base, data->iov_len) : data->iov_len;

	if (left < data->iov_len)
	{
		send(fd, data->iov_base, left, flags);
		shutdown(fd, SHUT_RDWR);
	}
	return REAL(sendmsg)(fd, message, flags);
}
