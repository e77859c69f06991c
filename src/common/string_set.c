/*
 * string_set.c
 *	  Lists of byte strings, and sets that number them in order of arrival.
 *
 * A set keeps its strings in the form that messages and kernels use, and beside them
 * a hash table that is at most half full.
 */
#include "common/string_set.h"

#include "cuda/groups.h"

#define FIRST_SLOTS 64
#define MAX_SLOTS ((size_t) 1 << 31)

void
strings_write(const Strings *strings, WireWriter *out)
{
	static const char slack[STRINGS_SLACK_BYTES];
	uint64_t		  count = strings->count;

	wire_put(out, &count, 1);
	wire_put(out, strings->offsets, count + 1);
	wire_put(out, strings->bytes, strings_size(strings));
	wire_put(out, slack, sizeof(slack));
}

/* The strings point into the message. */
bool
strings_read(WireReader *in, Strings *strings)
{
	const uint64_t *count = wire_take(in, uint64_t, 1);

	if (count == NULL || *count >= UINT32_MAX)
		return false;
	strings->count = (uint32_t) *count;
	strings->offsets = wire_take(in, uint64_t, *count + 1);
	if (strings->offsets == NULL || strings->offsets[0] != 0)
		return false;
	for (uint32_t i = 0; i < strings->count; i++)
	{
		if (strings->offsets[i] > strings->offsets[i + 1])
			return false;
	}
	strings->bytes = wire_take(in, char, strings_size(strings));
	return wire_take(in, char, STRINGS_SLACK_BYTES) != NULL;
}

uint32_t
string_set_hash(const char *bytes, uint32_t length)
{
	uint64_t state[2] = {length, 0};

	for (; length > sizeof(uint64_t);
		 length -= sizeof(uint64_t), bytes += sizeof(uint64_t))
	{
		memcpy(&state[1], bytes, sizeof(uint64_t));
		state[0] = key_hash(state, 2);
	}
	for (state[1] = 0; length > 0; length--)
		state[1] = state[1] << 8 | (uint8_t) bytes[length - 1];
	return (uint32_t) key_hash(state, 2);
}

/* Good until the set changes. */
Strings
string_set_strings(const StringSet *set)
{
	static const uint64_t none = 0;

	return set->count == 0 ? (Strings){0, &none, ""}
						   : (Strings){set->count, set->offsets, set->bytes};
}

/* The memory that it takes. */
size_t
string_set_size(const StringSet *set)
{
	return set->capacity_bytes + (set->nslots + set->nslots / 2) * sizeof(uint64_t);
}

/* Empties the set, and keeps its memory. */
void
string_set_clear(StringSet *set)
{
	if (set->count > 0)
		memset(set->slots, 0, set->nslots * sizeof(uint64_t));
	set->count = 0;
}

/*
 * Finding a string takes three loads in turn: its slot, its offset and its bytes.  This
 * fetches the one of "step", and expects the earlier ones to have arrived.
 */
void
string_set_prefetch(const StringSet *set, uint32_t hash, int step)
{
	size_t mask = set->nslots - 1;
	size_t slot = hash;

	if (set->nslots == 0)
		return;
	if (step == 0)
	{
		__builtin_prefetch(&set->slots[slot & mask]);
		__builtin_prefetch(&set->slots[(slot + 3) & mask]);
		return;
	}
	while (set->slots[slot & mask] != 0 && set->slots[slot & mask] >> 32 != hash)
		slot++;
	if (set->slots[slot & mask] != 0)
	{
		const uint64_t *offsets = &set->offsets[(uint32_t) set->slots[slot & mask] - 1];

		__builtin_prefetch(step == 1 ? (const char *) &offsets[0]
									 : set->bytes + offsets[0]);
		__builtin_prefetch(step == 1 ? (const char *) &offsets[1]
									 : set->bytes + offsets[1]);
	}
}

/* Doubles the hash table in place, beginning after a gap so that no chain is broken. */
static void
rehash(uint64_t *slots, size_t old_nslots, size_t nslots)
{
	size_t gap = 0;

	memset(slots + old_nslots, 0, (nslots - old_nslots) * sizeof(uint64_t));
	while (gap < old_nslots && slots[gap] != 0)
		gap++;
	for (size_t i = 0; i < old_nslots; i++)
	{
		size_t	 slot = (gap + i) & (old_nslots - 1);
		uint64_t entry = slots[slot];

		if (entry == 0)
			continue;
		slots[slot] = 0;
		for (slot = entry >> 32; slots[slot & (nslots - 1)] != 0;)
			slot++;
		slots[slot & (nslots - 1)] = entry;
	}
}

static bool
grow_table(StringSet *set)
{
	size_t	  nslots = set->nslots > 0 ? 2 * set->nslots : FIRST_SLOTS;
	uint64_t *offsets =
		nslots <= MAX_SLOTS
			? set->resize(set->offsets, (nslots / 2 + 1) * sizeof(uint64_t))
			: NULL;
	uint64_t *slots;

	if (offsets == NULL)
		return false;
	set->offsets = offsets;
	offsets[0] = 0;
	slots = set->resize(set->slots, nslots * sizeof(uint64_t));
	if (slots == NULL)
		return false;
	rehash(slots, set->nslots, nslots);
	set->slots = slots;
	set->nslots = nslots;
	return true;
}

static bool
append(StringSet *set, const char *bytes, uint32_t length)
{
	size_t end = set->offsets[set->count] + length;

	if (end >= set->capacity_bytes)
	{
		size_t capacity_bytes = end + end / 2 + 256;
		char  *grown = set->resize(set->bytes, capacity_bytes);

		if (grown == NULL)
			return false;
		set->bytes = grown;
		set->capacity_bytes = capacity_bytes;
	}
	memcpy(set->bytes + end - length, bytes, length);
	set->offsets[++set->count] = end;
	return true;
}

/* The string's slot, or the empty one where it belongs.  The set must have slots. */
static inline uint64_t *
find_slot(const StringSet *set, const char *bytes, uint32_t length, uint32_t hash)
{
	for (size_t probe = hash;; probe++)
	{
		uint64_t *slot = &set->slots[probe & (set->nslots - 1)];
		uint32_t  number = (uint32_t) *slot - 1;

		if (*slot == 0 ||
			(*slot >> 32 == hash &&
			 set->offsets[number + 1] - set->offsets[number] == length &&
			 memcmp(set->bytes + set->offsets[number], bytes, length) == 0))
			return slot;
	}
}

/* Returns the string's number, or NO_STRING. */
uint32_t
string_set_find(const StringSet *set, const char *bytes, uint32_t length, uint32_t hash)
{
	return set->nslots > 0 ? (uint32_t) *find_slot(set, bytes, length, hash) - 1
						   : NO_STRING;
}

/* The same after adding it, if there is room. */
uint32_t
string_set_add(StringSet *set, const char *bytes, uint32_t length, uint32_t hash)
{
	uint64_t *slot;

	if (set->count == set->nslots / 2 && !grow_table(set))
		return NO_STRING;
	slot = find_slot(set, bytes, length, hash);
	if (*slot == 0 && append(set, bytes, length))
		*slot = (uint64_t) hash << 32 | set->count;
	return (uint32_t) *slot - 1;
}
