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
 * cache's lock.  A dictionary's own lock guards its strings.  Its mirror's lock is
 * taken before that.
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

/* One dictionary may take this share of the host's memory. */
#define HOST_MEMORY_SHARE 8

/* Below this, doubling is no reason to start over. */
#define MIN_SETTLED_BYTES (4 << 20)

#define LARGE_BYTES (16 << 20)
#define LARGE_IDLE_NS (2 * NS_PER_SECOND)
#define SMALL_IDLE_NS (300 * NS_PER_SECOND)

/* How far each step of the search for a value runs ahead of the next. */
#define PREFETCH_VALUES 8

/*
 * The slots of so many values stay in a core's cache from their search to their
 * insertion.
 */
#define ROUND_VALUES 1024

#define HUGE_PAGE_BYTES (2 << 20)

struct Dictionary
{
	DictionaryName name; /* first, for the index */
	uint64_t	   id;
	RefCount	   refs;
	LIST_ENTRY(Dictionary) link;
	int npins;

	_Atomic uint32_t count;
	_Atomic uint64_t set_bytes;
	_Atomic uint64_t settled_bytes; /* of the strings; zero until known */
	_Atomic uint64_t string_bytes;
	_Atomic uint64_t last_used_ns;

	_Atomic uint64_t mirror_bytes;

	pthread_rwlock_t lock;
	StringSet		 set;

	pthread_mutex_t mirror_lock;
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
	*dictionary =
		(Dictionary){.name = *name,
					 .id = ++last_id,
					 .refs = 1,
					 .lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
					 .mirror_lock = PTHREAD_MUTEX_INITIALIZER,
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
	pthread_rwlock_destroy(&dictionary->lock);
	pthread_mutex_destroy(&dictionary->mirror_lock);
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

static uint64_t
dictionary_size(const Dictionary *dictionary)
{
	return dictionary->set_bytes + dictionary->mirror_bytes;
}

static void
publish_size(Dictionary *dictionary)
{
	Strings strings = string_set_strings(&dictionary->set);

	dictionary->count = strings.count;
	dictionary->string_bytes =
		strings_size(&strings) + strings.count * sizeof(uint64_t);
	dictionary->set_bytes = string_set_size(&dictionary->set);
}

/* Says whether all have a code already. */
static bool
find_values(const StringSet *set, const Strings *values, const uint32_t *hashes,
			uint32_t *codes)
{
	bool found_all = true;

	for (int i = -STRING_SET_PREFETCH_STEPS * PREFETCH_VALUES; i < (int) values->count;
		 i++)
	{
		for (int step = 0; step < STRING_SET_PREFETCH_STEPS; step++)
		{
			int ahead = i + (STRING_SET_PREFETCH_STEPS - step) * PREFETCH_VALUES;

			if (ahead >= 0 && ahead < (int) values->count)
				string_set_prefetch(set, hashes[ahead], step);
		}
		if (i < 0)
			continue;
		codes[i] = string_set_find(set, strings_at(values, i),
								   strings_length(values, i), hashes[i]);
		found_all &= codes[i] != NO_STRING;
	}
	return found_all;
}

/*
 * The time goes on cache misses, and those come in the search, which loaders do side by
 * side.  The lock prefers writers, so they fall into step: all insert, then all search.
 */
static bool
encode_round(Dictionary *dictionary, const Strings *values, uint32_t *codes)
{
	uint32_t hashes[ROUND_VALUES];
	bool	 ok;

	for (uint32_t i = 0; i < values->count; i++)
		hashes[i] = string_set_hash(strings_at(values, i), strings_length(values, i));
	pthread_rwlock_rdlock(&dictionary->lock);
	ok = find_values(&dictionary->set, values, hashes, codes);
	pthread_rwlock_unlock(&dictionary->lock);
	if (ok)
		return true;

	pthread_rwlock_wrlock(&dictionary->lock);
	ok = true;
	for (uint32_t i = 0; ok && i < values->count; i++)
	{
		if (codes[i] == NO_STRING)
			codes[i] = string_set_add(&dictionary->set, strings_at(values, i),
									  strings_length(values, i), hashes[i]);
		ok = codes[i] != NO_STRING;
	}
	publish_size(dictionary);
	pthread_rwlock_unlock(&dictionary->lock);
	return ok;
}

/* Gives each value a code. */
bool
dictionary_encode(Dictionary *dictionary, const Strings *values, uint32_t *codes,
				  Error *err)
{
	bool ok = dictionary->set_bytes < (uint64_t) sysconf(_SC_PHYS_PAGES) *
										  sysconf(_SC_PAGESIZE) / HOST_MEMORY_SHARE;

	for (uint32_t first = 0; ok && first < values->count; first += ROUND_VALUES)
	{
		Strings some = {op_lesser(uint32_t, values->count - first, ROUND_VALUES),
						values->offsets + first, values->bytes};

		ok = encode_round(dictionary, &some, codes + first);
	}
	return ok || error_set(err, "a column's distinct values do not fit in memory");
}

/* The strings stay as they are until dictionary_end_read(). */
Strings
dictionary_begin_read(Dictionary *dictionary)
{
	pthread_rwlock_rdlock(&dictionary->lock);
	return string_set_strings(&dictionary->set);
}

void
dictionary_end_read(Dictionary *dictionary)
{
	pthread_rwlock_unlock(&dictionary->lock);
}

/* Describes the strings so far in "array", which is good while the result is held. */
Mirror *
dictionary_mirror(Dictionary *dictionary, KernelArray *array, Error *err)
{
	Strings strings;
	Mirror *mirror;

	pthread_mutex_lock(&dictionary->mirror_lock);
	strings = dictionary_begin_read(dictionary);
	mirror = mirror_update(&dictionary->mirror, &strings, array, err);
	dictionary_end_read(dictionary);
	dictionary->mirror_bytes = mirror_size(dictionary->mirror);
	pthread_mutex_unlock(&dictionary->mirror_lock);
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
		size_bytes = dictionary_size(dictionary) / dictionary->npins;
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
		size_bytes += dictionary->npins > 0 ? dictionary_size(dictionary) : 0;
	pthread_mutex_unlock(&index_lock);
	return size_bytes;
}

static bool
is_idle(const Dictionary *dictionary)
{
	return dictionary->npins == 0 && dictionary->refs == 1 &&
		   dictionary->last_used_ns + (dictionary_size(dictionary) > LARGE_BYTES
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
						  : each->name.database == table->file.database &&
								(table->relation == 0 ||
								 each->name.key.relation == table->relation))
			forget(each);
	}
	pthread_mutex_unlock(&index_lock);
}

/* Forgets those of a relation, or of the whole database. */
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
