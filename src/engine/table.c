/*
 * table.c
 *	  What the cache knows of one table: its columns and its current segments.
 *
 * Every change of a segment goes through table_set_segment(), which keeps the
 * accounts and discards the coverages made from the old state.
 */
#include "engine/table.h"

#include <stdlib.h>

static uint64_t used_bytes;
static ColumnId last_column_id;

uint64_t
tables_size(void)
{
	return used_bytes + dictionaries_size();
}

Table *
table_create(const TableRequest *request)
{
	Table *table = calloc(1, sizeof(Table));

	if (table == NULL)
		return NULL;
	table->key = request->table;
	atomic_init(&table->refs, 1);
	memcpy(table->path, request->path, sizeof(table->path));
	return table;
}

static void
drop_coverages(Table *table)
{
	table->generation++;
	for (int i = 0; i < TABLE_COVERAGES; i++)
	{
		coverage_release(table->coverages[i]);
		table->coverages[i] = NULL;
	}
}

/* Queries that still hold the table go on, but nothing more is kept for it. */
void
table_retire(Table *table)
{
	table->retired = true;
	table_truncate(table, 0);
	drop_coverages(table);
}

/* Needs no lock: the last holder of a table is alone with it. */
void
table_release(Table *table)
{
	Column *column;

	if (table == NULL || !ref_release(&table->refs))
		return;
	while ((column = LIST_FIRST(&table->columns)) != NULL)
	{
		LIST_FIRST(&table->columns) = LIST_NEXT(column, link);
		free(column);
	}
	free(table->segments);
	free(table);
}

/* NULL if the column has been replaced by another definition. */
Column *
table_column(const Table *table, ColumnId id)
{
	Column *column;

	LIST_FOREACH(column, &table->columns, link)
	{
		if (column->id == id)
			return column;
	}
	return NULL;
}

static void
drop_column(Table *table, Column *column)
{
	for (uint32_t number = table->nsegments; number-- > 0;)
		table_drop_chunk(table, number, column->id);
	LIST_REMOVE(column, link);
	free(column);
}

/*
 * Finds or adds the column.  The result may have a greater scale than the key,
 * and then the query must adopt that.  A column of the same attribute that
 * differs in any other way is out of date, and is dropped.
 */
Column *
table_open_column(Table *table, const ColumnKey *key, uint64_t dictionary_id)
{
	Column *column;

	LIST_FOREACH(column, &table->columns, link)
	{
		if (column->key.attnum != key->attnum ||
			column->key.encoding != key->encoding ||
			column->key.dictionary.relation != key->dictionary.relation)
			continue;
		if (memcmp(&column->key, key, offsetof(ColumnKey, scale)) == 0 &&
			column->key.scale >= key->scale && column->dictionary_id == dictionary_id)
			return column;
		drop_column(table, column);
		break;
	}

	column = calloc(1, sizeof(Column));
	if (column == NULL)
		return NULL;
	column->key = *key;
	column->id = ++last_column_id;
	column->dictionary_id = dictionary_id;
	column->summary = SUMMARY_EMPTY;
	LIST_INSERT_HEAD(&table->columns, column, link);
	return column;
}

Segment *
table_segment(const Table *table, uint32_t number)
{
	return number < table->nsegments ? table->segments[number] : NULL;
}

static bool
extend(Table *table, uint32_t nsegments)
{
	if (nsegments > table->max_segments)
	{
		Segment **segments =
			reallocarray(table->segments, nsegments, 2 * sizeof(Segment *));

		if (segments == NULL)
			return false;
		table->segments = segments;
		table->max_segments = 2 * nsegments;
	}
	while (table->nsegments < nsegments)
		table->segments[table->nsegments++] = NULL;
	return true;
}

DictionaryName
table_dictionary_name(const TableKey *table, const ColumnKey *key)
{
	return (DictionaryName){table->database, key->type, key->dictionary};
}

static void
count_chunks(const Table *table, const Segment *segment, int sign)
{
	for (int i = 0; segment != NULL && i < segment->nchunks; i++)
	{
		Column		  *column = table_column(table, segment->chunks[i]->column);
		DictionaryName name = table_dictionary_name(&table->key, &column->key);

		column->nchunks += sign;
		if (column->dictionary_id != 0 && column->nchunks == (sign > 0))
			dictionary_pin(&name, column->dictionary_id, sign);
	}
}

/*
 * Takes a reference of its own to "segment", all of whose chunks must be of the
 * table's columns.  Removing a segment, with NULL, cannot fail.
 */
bool
table_set_segment(Table *table, uint32_t number, Segment *segment)
{
	Segment *old = table_segment(table, number);

	if (segment == old)
		return true;
	if (!extend(table, number + 1))
		return false;

	table->segments[number] = segment_acquire(segment);
	while (table->nsegments > 0 && table->segments[table->nsegments - 1] == NULL)
		table->nsegments--;

	used_bytes += segment_size(segment) - segment_size(old);
	count_chunks(table, segment, 1);
	count_chunks(table, old, -1);
	drop_coverages(table);
	segment_release(old);
	return true;
}

void
table_truncate(Table *table, uint32_t nsegments)
{
	while (table->nsegments > nsegments)
		table_set_segment(table, table->nsegments - 1, NULL);
}

/* A segment goes with its last chunk, or if there is no memory to copy it. */
void
table_drop_chunk(Table *table, uint32_t number, ColumnId column)
{
	Segment *old = table_segment(table, number);
	Segment *rest;

	if (segment_chunk(old, column) == NULL)
		return;
	rest = old->nchunks > 1 ? segment_copy(old, 0) : NULL;
	for (int i = 0; rest != NULL && i < rest->nchunks; i++)
	{
		if (rest->chunks[i]->column == column)
			segment_drop_chunk(rest, i);
	}
	table_set_segment(table, number, rest);
	segment_release(rest);
}
