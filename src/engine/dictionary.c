/*
 * dictionary.c
 *	  The values that the codes of a column stand for.
 *
 * A dictionary only grows, so a code stays good for as long as its dictionary lives.
 * It holds whatever loaders have met, including values that no snapshot can see any
 * more.  To be rid of those it is forgotten whole, once it has doubled since a query
 * first finished with it.  Its successor has another id, which makes the cache drop the
 * columns of the old one.
 *
 * A dictionary is pinned while a column of it is resident, and then counts toward the
 * memory limit.  Otherwise it is a query's working memory, and lingers only briefly
 * unless it is small.
 *
 * LOCKING
 * "index_lock" guards the index, the list and the pins, and may be taken under the
 * cache's lock.  A dictionary's own lock guards its strings and its mirror.
 */
#include "engine/dictionary.h"

#include <malloc.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <unistd.h>

#include "common/clock.h"
#include "device/device.h"

/* One dictionary may take this share of the host's memory. */
#define HOST_MEMORY_SHARE 8

/* Below this, doubling is no reason to start over. */
#define MIN_SETTLED_BYTES (4 << 20)

#define LARGE_BYTES (16 << 20)
#define LARGE_IDLE_NS (2 * NS_PER_SECOND)
#define SMALL_IDLE_NS (300 * NS_PER_SECOND)

/* How far each step of the search for a value runs ahead of the next. */
#define PREFETCH_VALUES 8

#define HUGE_PAGE_BYTES (2 << 20)

struct Mirror
{
	RefCount   refs;
	DeviceAddr offsets; /* one allocation with the bytes */
	DeviceAddr bytes;
	uint32_t   count;
	uint32_t   max_count;
	size_t	   max_bytes;
};

struct Dictionary
{
	DictionaryName name; /* first, for the index */
	uint64_t	   id;
	RefCount	   refs;
	LIST_ENTRY(Dictionary) link;
	int npins;

	_Atomic uint32_t count;
	_Atomic uint64_t size_bytes;
	_Atomic uint64_t settled_bytes; /* of the strings; zero until known */
	_Atomic uint64_t string_bytes;
	_Atomic uint64_t last_used_ns;

	pthread_mutex_t lock;
	StringSet		set;
	Mirror		   *mirror;
};

static void *index_root;
static LIST_HEAD(, Dictionary) dictionaries;
static uint64_t		   last_id;
static pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER;

static int
compare_names(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(DictionaryName));
}

static Dictionary *
find(const DictionaryName *name)
{
	Dictionary **node = tfind(name, &index_root, compare_names);

	return node != NULL ? *node : NULL;
}

/* A large set is read at random, which with small pages misses the TLB each time. */
static void *
resize(void *memory, size_t size_bytes)
{
	memory = realloc(memory, size_bytes);
	if (memory != NULL && size_bytes >= HUGE_PAGE_BYTES)
	{
		uintptr_t start = (uintptr_t) memory / getpagesize() * getpagesize();

		madvise((void *) start, (uintptr_t) memory + malloc_usable_size(memory) - start,
				MADV_HUGEPAGE);
	}
	return memory;
}

static Dictionary *
create(const DictionaryName *name)
{
	Dictionary *dictionary = malloc(sizeof(Dictionary));

	if (dictionary == NULL)
		return NULL;
	*dictionary = (Dictionary){.name = *name,
							   .id = ++last_id,
							   .refs = 1,
							   .lock = PTHREAD_MUTEX_INITIALIZER,
							   .set.resize = resize};
	if (tsearch(dictionary, &index_root, compare_names) == NULL)
	{
		free(dictionary);
		return NULL;
	}
	LIST_INSERT_HEAD(&dictionaries, dictionary, link);
	return dictionary;
}

static void
forget(Dictionary *dictionary)
{
	tdelete(dictionary, &index_root, compare_names);
	LIST_REMOVE(dictionary, link);
	dictionary_release(dictionary);
}

/* Returns a reference, or NULL if out of memory. */
Dictionary *
dictionary_open(const DictionaryName *name)
{
	Dictionary *dictionary;

	pthread_mutex_lock(&index_lock);
	dictionary = find(name);
	if (dictionary != NULL && dictionary->settled_bytes > 0 &&
		dictionary->string_bytes > 2 * dictionary->settled_bytes + MIN_SETTLED_BYTES)
	{
		forget(dictionary);
		dictionary = NULL;
	}
	dictionary = dictionary_acquire(dictionary != NULL ? dictionary : create(name));
	pthread_mutex_unlock(&index_lock);
	return dictionary;
}

/* This and dictionary_release() accept NULL. */
Dictionary *
dictionary_acquire(Dictionary *dictionary)
{
	if (dictionary != NULL)
		ref_acquire(&dictionary->refs);
	return dictionary;
}

void
dictionary_release(Dictionary *dictionary)
{
	if (dictionary == NULL)
		return;
	dictionary->last_used_ns = clock_ns();
	if (!ref_release(&dictionary->refs))
		return;
	mirror_release(dictionary->mirror);
	free(dictionary->set.offsets);
	free(dictionary->set.bytes);
	free(dictionary->set.slots);
	pthread_mutex_destroy(&dictionary->lock);
	free(dictionary);
}

uint64_t
dictionary_id(const Dictionary *dictionary)
{
	return dictionary != NULL ? dictionary->id : 0;
}

uint32_t
dictionary_count(const Dictionary *dictionary)
{
	return dictionary->count;
}

/* Says that a query has seen all of its rows. */
void
dictionary_settle(Dictionary *dictionary)
{
	if (dictionary != NULL && dictionary->settled_bytes == 0)
		dictionary->settled_bytes = dictionary->string_bytes;
}

static size_t
mirror_size(const Mirror *mirror)
{
	return mirror == NULL ? 0
						  : (mirror->max_count + 1) * sizeof(uint64_t) +
								mirror->max_bytes + STRINGS_SLACK_BYTES;
}

static void
publish_size(Dictionary *dictionary)
{
	Strings strings = string_set_strings(&dictionary->set);

	dictionary->count = strings.count;
	dictionary->string_bytes =
		strings_size(&strings) + strings.count * sizeof(uint64_t);
	dictionary->size_bytes =
		string_set_size(&dictionary->set) + mirror_size(dictionary->mirror);
}

/* Gives each value a code. */
bool
dictionary_encode(Dictionary *dictionary, const Strings *values, uint32_t *codes,
				  Error *err)
{
	uint64_t limit_bytes =
		(uint64_t) sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / HOST_MEMORY_SHARE;
	bool ok;

	for (uint32_t i = 0; i < values->count; i++)
		codes[i] = string_set_hash(strings_at(values, i), strings_length(values, i));

	pthread_mutex_lock(&dictionary->lock);
	ok = string_set_size(&dictionary->set) < limit_bytes;
	for (uint32_t i = 0; ok && i < values->count; i++)
	{
		for (int step = 0; step < STRING_SET_PREFETCH_STEPS; step++)
		{
			uint32_t ahead = i + (STRING_SET_PREFETCH_STEPS - step) * PREFETCH_VALUES;

			if (ahead < values->count)
				string_set_prefetch(&dictionary->set, codes[ahead], step);
		}
		codes[i] = string_set_add(&dictionary->set, strings_at(values, i),
								  strings_length(values, i), codes[i]);
		ok = codes[i] != STRING_SET_FAILED;
	}
	publish_size(dictionary);
	pthread_mutex_unlock(&dictionary->lock);
	return ok || error_set(err, "a column's distinct values do not fit in memory");
}

/* The strings stay as they are until dictionary_end_read(). */
Strings
dictionary_begin_read(Dictionary *dictionary)
{
	pthread_mutex_lock(&dictionary->lock);
	return string_set_strings(&dictionary->set);
}

void
dictionary_end_read(Dictionary *dictionary)
{
	pthread_mutex_unlock(&dictionary->lock);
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

/* Kernels that are running use none of what this writes. */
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

/* Describes the strings so far in "array", which is good while the result is held. */
Mirror *
dictionary_mirror(Dictionary *dictionary, KernelArray *array, Error *err)
{
	Strings strings = dictionary_begin_read(dictionary);
	Mirror *mirror = dictionary->mirror;
	bool	is_new = mirror == NULL || mirror->max_count < strings.count ||
				  mirror->max_bytes < strings_size(&strings);

	if (is_new)
	{
		mirror_release(mirror);
		mirror = dictionary->mirror = mirror_create(&strings, err);
		publish_size(dictionary);
	}
	if (mirror != NULL && (is_new || mirror->count < strings.count) &&
		!mirror_extend(mirror, &strings, err))
		mirror = NULL;
	if (mirror != NULL)
	{
		ref_acquire(&mirror->refs);
		*array = (KernelArray){mirror->offsets, mirror->count, {mirror->bytes}};
	}
	dictionary_end_read(dictionary);
	return mirror;
}

/* Counts a column that has become resident, or has ceased to be. */
void
dictionary_pin(const DictionaryName *name, uint64_t id, int change)
{
	Dictionary *dictionary;

	pthread_mutex_lock(&index_lock);
	dictionary = find(name);
	if (dictionary != NULL && dictionary->id == id)
		dictionary->npins += change;
	pthread_mutex_unlock(&index_lock);
}

/* The bytes that fall to each resident column. */
uint64_t
dictionary_share(const DictionaryName *name, uint64_t id)
{
	Dictionary *dictionary;
	uint64_t	size_bytes = 0;

	pthread_mutex_lock(&index_lock);
	dictionary = find(name);
	if (dictionary != NULL && dictionary->id == id && dictionary->npins > 0)
		size_bytes = dictionary->size_bytes / dictionary->npins;
	pthread_mutex_unlock(&index_lock);
	return size_bytes;
}

/* Of those that are pinned. */
uint64_t
dictionaries_size(void)
{
	Dictionary *dictionary;
	uint64_t	size_bytes = 0;

	pthread_mutex_lock(&index_lock);
	LIST_FOREACH(dictionary, &dictionaries, link)
		size_bytes += dictionary->npins > 0 ? dictionary->size_bytes : 0;
	pthread_mutex_unlock(&index_lock);
	return size_bytes;
}

static bool
is_idle(const Dictionary *dictionary)
{
	return dictionary->npins == 0 && dictionary->refs == 1 &&
		   dictionary->last_used_ns + (dictionary->size_bytes > LARGE_BYTES
										   ? LARGE_IDLE_NS
										   : SMALL_IDLE_NS) <
			   clock_ns();
}

static void
forget_some(const TableKey *table)
{
	pthread_mutex_lock(&index_lock);
	for (Dictionary *each = LIST_FIRST(&dictionaries), *next; each != NULL; each = next)
	{
		next = LIST_NEXT(each, link);
		if (table == NULL ? is_idle(each)
						  : each->name.database == table->database &&
								each->name.key.relation == table->relation)
			forget(each);
	}
	pthread_mutex_unlock(&index_lock);
}

/* Forgets those of a relation. */
void
dictionaries_forget(const TableKey *table)
{
	forget_some(table);
}

void
dictionaries_forget_idle(void)
{
	forget_some(NULL);
}
