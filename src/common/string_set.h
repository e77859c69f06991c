/*
 * string_set.h
 *	  Lists of byte strings, and sets that number them in order of arrival.
 */
#ifndef GPUQ6_STRING_SET_H
#define GPUQ6_STRING_SET_H

#include "common/wire.h"

/* String n is the bytes from offsets[n] up to offsets[n + 1]. */
typedef struct Strings
{
	uint32_t		count;
	const uint64_t *offsets;
	const char	   *bytes;
} Strings;

/* A kernel may read this far past the last string. */
#define STRINGS_SLACK_BYTES 16

#define NO_STRING UINT32_MAX
#define STRING_SET_PREFETCH_STEPS 3

/* A set whose other fields are zero is empty.  It owns its three arrays. */
typedef struct StringSet
{
	void *(*resize)(void *memory, size_t size_bytes); /* as realloc() */

	uint32_t  count;
	uint64_t *offsets;
	char	 *bytes;
	size_t	  capacity_bytes;
	uint64_t *slots; /* a hash above a number plus one, or zero */
	size_t	  nslots;
} StringSet;

static inline const char *
strings_at(const Strings *strings, uint32_t number)
{
	return strings->bytes + strings->offsets[number];
}

static inline uint32_t
strings_length(const Strings *strings, uint32_t number)
{
	return (uint32_t) (strings->offsets[number + 1] - strings->offsets[number]);
}

static inline size_t
strings_size(const Strings *strings)
{
	return strings->offsets[strings->count];
}

extern void strings_write(const Strings *strings, WireWriter *out);
extern bool strings_read(WireReader *in, Strings *strings);

extern uint32_t string_set_hash(const char *bytes, uint32_t length);
extern uint32_t string_set_find(const StringSet *set, const char *bytes,
								uint32_t length, uint32_t hash);
extern uint32_t string_set_add(StringSet *set, const char *bytes, uint32_t length,
							   uint32_t hash);
extern void		string_set_prefetch(const StringSet *set, uint32_t hash, int step);
extern void		string_set_clear(StringSet *set);
extern Strings	string_set_strings(const StringSet *set);
extern size_t	string_set_size(const StringSet *set);

#endif /* GPUQ6_STRING_SET_H */
