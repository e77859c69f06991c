/*
 * registry.c
 *	  All tables that the cache knows of, and their lock.
 *
 * LOCKING
 * The lock guards the list, the index and all tables, and is held for the other calls.
 * Nothing waits for the device or for a file while holding it.
 */
#include "engine/registry.h"

#include <pthread.h>
#include <search.h>

TableList registry;

static void			  *index_root;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void
registry_lock(void)
{
	pthread_mutex_lock(&lock);
}

void
registry_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

/* The WAL names only the file, so no two tables that keep pages may have the same. */
static int
compare_keys(const void *a, const void *b)
{
	return memcmp(a, b,
				  ((const TableKey *) a)->file.number != 0 ? sizeof(FileKey)
														   : sizeof(TableKey));
}

static Table *
find(const TableKey *key)
{
	Table **node = tfind(key, &index_root, compare_keys);

	return node != NULL ? *node : NULL;
}

Table *
registry_find(const FileKey *file)
{
	return find(&(TableKey){.file = *file});
}

/* Finds or adds the table.  NULL if there is no memory. */
Table *
registry_open(const TableRequest *request)
{
	Table *table = find(&request->table);

	if (table != NULL && table->key.relation == request->table.relation)
		return table;
	if (table != NULL)
		registry_remove(table);

	table = table_create(request);
	if (table == NULL || tsearch(table, &index_root, compare_keys) == NULL)
	{
		table_release(table);
		return NULL;
	}
	LIST_INSERT_HEAD(&registry, table, link);
	return table;
}

void
registry_remove(Table *table)
{
	if (table->retired)
		return;
	tdelete(table, &index_root, compare_keys);
	LIST_REMOVE(table, link);
	table_retire(table);
	table_release(table);
}
