/*
 * mirror.c
 *	  A copy on the device of a list of strings that only grows.
 *
 * New strings go into spare room, of which running kernels use nothing.  When that runs
 * out there is a new mirror, and the old one lives for as long as kernels hold it.
 */
#include "engine/mirror.h"

#include <stdlib.h>

#include "device/device.h"
#include "runtime/refcount.h"

struct Mirror
{
	RefCount   refs;
	DeviceAddr offsets; /* one allocation with the bytes */
	DeviceAddr bytes;
	uint32_t   count;
	uint32_t   max_count;
	size_t	   max_bytes;
};

/* This and mirror_release() accept NULL. */
size_t
mirror_size(const Mirror *mirror)
{
	return mirror == NULL ? 0
						  : (mirror->max_count + 1) * sizeof(uint64_t) +
								mirror->max_bytes + STRINGS_SLACK_BYTES;
}

void
mirror_release(Mirror *mirror)
{
	if (mirror == NULL || !ref_release(&mirror->refs))
		return;
	device.release(mirror->offsets);
	free(mirror);
}

/* An empty mirror with room for the strings, and for half as many again. */
static Mirror *
mirror_create(const Strings *strings, Error *err)
{
	Mirror *mirror = malloc(sizeof(Mirror));

	if (mirror == NULL)
	{
		(void) error_no_memory(err);
		return NULL;
	}
	*mirror = (Mirror){.refs = 1,
					   .max_count = strings->count + strings->count / 2,
					   .max_bytes = strings_size(strings) + strings_size(strings) / 2};
	if (device.allocate(mirror_size(mirror), &mirror->offsets, err) &&
		device.clear(mirror->offsets, mirror_size(mirror), err))
	{
		mirror->bytes = mirror->offsets + (mirror->max_count + 1) * sizeof(uint64_t);
		return mirror;
	}
	mirror_release(mirror);
	return NULL;
}

static bool
mirror_extend(Mirror *mirror, const Strings *strings, Error *err)
{
	uint32_t first = mirror->count;

	if (!device.copy_in(mirror->offsets + (first + 1) * sizeof(uint64_t),
						&strings->offsets[first + 1],
						(strings->count - first) * sizeof(uint64_t), err) ||
		!device.copy_in(mirror->bytes + strings->offsets[first],
						strings_at(strings, first),
						strings_size(strings) - strings->offsets[first], err) ||
		!device.wait(err))
		return false;
	mirror->count = strings->count;
	return true;
}

/*
 * Brings *current, which may be NULL, up to date.  Returns a reference that keeps
 * "array" good, or NULL.
 */
Mirror *
mirror_update(Mirror **current, const Strings *strings, KernelArray *array, Error *err)
{
	Mirror *mirror = *current;
	bool	is_new = mirror == NULL || mirror->max_count < strings->count ||
				  mirror->max_bytes < strings_size(strings);

	if (is_new)
	{
		mirror_release(mirror);
		mirror = *current = mirror_create(strings, err);
	}
	if (mirror == NULL || ((is_new || mirror->count < strings->count) &&
						   !mirror_extend(mirror, strings, err)))
		return NULL;
	ref_acquire(&mirror->refs);
	*array = (KernelArray){mirror->offsets, mirror->count, {mirror->bytes}};
	return mirror;
}
