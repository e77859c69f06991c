/*
 * recall.c
 *	  The small dictionaries that this backend has been sent.
 *
 * They only save the round in which a query would be sent them again.  The engine
 * checks each by its id and its size, as it does one that a query has just learned of.
 */
#include "postgres.h"

#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "pg/columns.h"
#include "pg/recall.h"

#define MAX_RECALLED_VALUES 4096
#define MAX_RECALLED_BYTES (128 << 10)

/* Beyond this, all are forgotten. */
#define MAX_MEMORY_BYTES (4 << 20)

typedef struct Recalled
{
	ColumnKey key;
	uint64	  dictionary_id;
	Strings	  values;
} Recalled;

static MemoryContext memory;
static HTAB			*dictionaries;

/* Says whether there were any. */
bool
gpuq6_forget_dictionaries(void)
{
	bool had_any = dictionaries != NULL;

	dictionaries = NULL;
	if (memory != NULL)
		MemoryContextReset(memory);
	return had_any;
}

static void
make_room(void)
{
	if (memory == NULL)
		memory = AllocSetContextCreate(TopMemoryContext, "gpuq6 dictionaries",
									   ALLOCSET_DEFAULT_SIZES);
	if (MemoryContextMemAllocated(memory, true) > MAX_MEMORY_BYTES)
		gpuq6_forget_dictionaries();
	if (dictionaries == NULL)
		dictionaries = hash_create("gpuq6 dictionaries", 64,
								   &(HASHCTL){.keysize = sizeof(ColumnKey),
											  .entrysize = sizeof(Recalled),
											  .hcxt = memory},
								   HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

void
gpuq6_remember_dictionary(const SourceColumn *column)
{
	MemoryContext outer;
	Strings		  values;
	Recalled	 *entry;

	make_room();
	hash_search(dictionaries, &column->key, HASH_REMOVE, NULL);
	if (column->values.count != column->nvalues ||
		column->nvalues > MAX_RECALLED_VALUES ||
		strings_size(&column->values) > MAX_RECALLED_BYTES)
		return;

	outer = MemoryContextSwitchTo(memory);
	values = gpuq6_copy_strings(&column->values);
	MemoryContextSwitchTo(outer);
	entry = hash_search(dictionaries, &column->key, HASH_ENTER, NULL);
	entry->dictionary_id = column->dictionary_id;
	entry->values = values;
}

void
gpuq6_recall_dictionary(SourceColumn *column)
{
	const Recalled *entry =
		dictionaries != NULL ? hash_search(dictionaries, &column->key, HASH_FIND, NULL)
							 : NULL;

	if (entry == NULL)
		return;
	column->dictionary_id = entry->dictionary_id;
	column->nvalues = entry->values.count;
	column->values = gpuq6_copy_strings(&entry->values);
}
