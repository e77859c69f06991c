/*
 * delivery.c
 *	  Sending a result's groups to the backend, a message at a time.
 *
 * The groups stay on the device until they are asked for, so a large result takes no
 * memory here, and a backend that is slow to store it holds up no thread.  A delivery
 * outlives its query, and frees the groups with the last message.
 *
 * LOCKING
 * A backend waits for each reply, so the lock only guards against one that does not.
 */
#include "engine/delivery.h"

#include <pthread.h>
#include <stdlib.h>

/* Each fits the socket's buffer, where it waits until the one before has been stored. */
#define MESSAGE_ENTRY_BYTES (128 << 10)

/* A message of long strings has fewer groups. */
#define MESSAGE_STRING_BYTES (4 << 20)

struct Delivery
{
	RefCount		refs;
	pthread_mutex_t lock;
	bool			is_open;
	GroupTable	   *groups; /* compact; NULL for none */
	uint64_t		nsent;
	int				nkeys;
	Dictionary	   *dictionaries[KERNEL_MAX_KEYS];
};

/* Some entries, on the host. */
typedef struct Portion
{
	const GroupLayout *layout;
	uint64_t		  *entries;
	int				   entry_words;
	uint64_t		   count;
} Portion;

Delivery *
delivery_create(void)
{
	Delivery *delivery = malloc(sizeof(Delivery));

	if (delivery != NULL)
		*delivery = (Delivery){.refs = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
	return delivery;
}

Delivery *
delivery_acquire(Delivery *delivery)
{
	ref_acquire(&delivery->refs);
	return delivery;
}

static void
close_delivery(Delivery *delivery)
{
	while (delivery->nkeys > 0)
		dictionary_release(delivery->dictionaries[--delivery->nkeys]);
	groups_free(delivery->groups);
	delivery->groups = NULL;
	delivery->is_open = false;
}

void
delivery_release(Delivery *delivery)
{
	if (delivery == NULL || !ref_release(&delivery->refs))
		return;
	close_delivery(delivery);
	pthread_mutex_destroy(&delivery->lock);
	free(delivery);
}

/* Takes over the groups.  "dictionaries" has one, or NULL, for each key. */
void
delivery_begin(Delivery *delivery, GroupTable *groups, Dictionary *const *dictionaries,
			   int nkeys)
{
	pthread_mutex_lock(&delivery->lock);
	close_delivery(delivery);
	delivery->is_open = true;
	delivery->groups = groups;
	delivery->nsent = 0;
	for (; delivery->nkeys < nkeys; delivery->nkeys++)
		delivery->dictionaries[delivery->nkeys] =
			dictionary_acquire(dictionaries[delivery->nkeys]);
	pthread_mutex_unlock(&delivery->lock);
}

/* A NULL gets an empty string. */
static uint32_t
key_string(const Portion *portion, uint64_t group, int key, const Strings *values,
		   const char **bytes)
{
	int128_t code;

	if (!key_get(portion->layout, &portion->entries[group * portion->entry_words], key,
				 &code) ||
		code < 0 || code >= values->count)
		return 0;
	*bytes = strings_at(values, (uint32_t) code);
	return strings_length(values, (uint32_t) code);
}

static void
limit_strings(Portion *portion, int key, Dictionary *dictionary)
{
	Strings		values = dictionary_begin_read(dictionary);
	uint64_t	count = 0;
	const char *bytes;

	for (size_t size_bytes = 0;
		 count < portion->count && size_bytes < MESSAGE_STRING_BYTES; count++)
		size_bytes += key_string(portion, count, key, &values, &bytes);
	portion->count = count;
	dictionary_end_read(dictionary);
}

static void
write_strings(const Portion *portion, int key, Dictionary *dictionary, WireWriter *out)
{
	uint64_t *offsets = calloc(portion->count + 1, sizeof(uint64_t));
	char	 *gathered = malloc(MESSAGE_STRING_BYTES + MAX_VALUE_BYTES);
	Strings	  values = dictionary_begin_read(dictionary);

	out->failed |= offsets == NULL || gathered == NULL;
	for (uint64_t group = 0; !out->failed && group < portion->count; group++)
	{
		const char *bytes = "";
		uint32_t	length = key_string(portion, group, key, &values, &bytes);

		memcpy(gathered + offsets[group], bytes, length);
		offsets[group + 1] = offsets[group] + length;
	}
	dictionary_end_read(dictionary);
	if (!out->failed)
		strings_write(&(Strings){(uint32_t) portion->count, offsets, gathered}, out);
	free(offsets);
	free(gathered);
}

static void
write_portion(Delivery *delivery, WireWriter *out)
{
	const GroupTable *groups = delivery->groups;
	uint64_t		  left = groups->on_device.nslots - delivery->nsent;
	Portion			  portion = {.layout = &groups->header.layout,
								 .entry_words =
									 layout_entry_words(&groups->header.layout, false)};
	size_t			  entry_bytes = portion.entry_words * sizeof(uint64_t);
	Error			  err;

	portion.count = op_lesser(uint64_t, left, MESSAGE_ENTRY_BYTES / entry_bytes);
	portion.entries = malloc(portion.count * entry_bytes);
	out->failed |=
		portion.entries == NULL ||
		!device.copy_out(portion.entries,
						 groups->on_device.entries + delivery->nsent * entry_bytes,
						 portion.count * entry_bytes, &err);
	for (int key = 0; !out->failed && key < delivery->nkeys; key++)
	{
		if (delivery->dictionaries[key] != NULL)
			limit_strings(&portion, key, delivery->dictionaries[key]);
	}
	if (!out->failed)
	{
		wire_put(out, (&(GroupsHeader){portion.count, left - portion.count}), 1);
		wire_put(out, portion.layout, 1);
		wire_put(out, portion.entries, portion.count * portion.entry_words);
	}
	for (int key = 0; !out->failed && key < delivery->nkeys; key++)
	{
		if (delivery->dictionaries[key] != NULL)
			write_strings(&portion, key, delivery->dictionaries[key], out);
	}
	delivery->nsent += portion.count;
	free(portion.entries);
}

/*
 * Appends the next groups to a message; false if there is no result to deliver.  If
 * they cannot be had, the message fails, and so closes the connection.
 */
bool
delivery_write(Delivery *delivery, WireWriter *out)
{
	bool	 was_open;
	uint64_t count;

	pthread_mutex_lock(&delivery->lock);
	was_open = delivery->is_open;
	count = delivery->groups != NULL ? delivery->groups->on_device.nslots : 0;
	if (count > 0)
		write_portion(delivery, out);
	else
		wire_put(out, &(GroupsHeader){0}, 1);
	if (delivery->nsent >= count)
		close_delivery(delivery);
	pthread_mutex_unlock(&delivery->lock);
	return was_open;
}
