/*
 * source.c
 *	  The tables that a query reads, and what it knows of their columns.
 *
 * A query is lowered once, in terms of the relation that it names.  Partitions and
 * children have the same columns under the same names, but perhaps other numbers.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_statistic.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "pg/columns.h"
#include "pg/recall.h"
#include "pg/source.h"
#include "pg/visibility.h"

/* Returns an array by varno.  The caller has locked the tables. */
Source *
gpuq6_open_sources(const Offload *offload)
{
	List	 *rels = gpuq6_offload_rels(offload);
	Source	 *sources = palloc0((list_length(rels) + 1) * sizeof(Source));
	ListCell *each;
	ListCell *cell;

	foreach(each, rels)
	{
		const OffloadRel *rel = lfirst(each);
		Source			 *source = &sources[rel->varno];

		if (rel->kind == REL_TABLE)
			source->rel = table_open(rel->relid, NoLock);
		foreach(cell, rel->table_relids)
			source->tables =
				lappend(source->tables, table_open(lfirst_oid(cell), NoLock));
	}
	return sources;
}

void
gpuq6_close_sources(const Offload *offload, Source *sources)
{
	for (int varno = list_length(gpuq6_offload_rels(offload)); varno > 0; varno--)
	{
		gpuq6_close_tables(sources[varno].tables);
		if (sources[varno].rel != NULL)
			table_close(sources[varno].rel, NoLock);
	}
}

/* Locks and opens all the tables that a query of "rel" may read. */
List *
gpuq6_open_inheritors(Relation rel)
{
	List	 *tables = NIL;
	ListCell *cell;

	foreach(cell, find_all_inheritors(RelationGetRelid(rel), AccessShareLock, NULL))
	{
		Relation table = relation_open(lfirst_oid(cell), NoLock);

		if (table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE ||
			(table != rel && RELATION_IS_OTHER_TEMP(table)))
			relation_close(table, NoLock);
		else
			tables = lappend(tables, table);
	}
	return tables;
}

void
gpuq6_close_tables(List *tables)
{
	ListCell *cell;

	foreach(cell, tables)
		table_close(lfirst(cell), NoLock);
}

/* Whether any is temporary, so that parallel workers cannot read it. */
bool
gpuq6_has_local_table(List *tables)
{
	ListCell *cell;

	foreach(cell, tables)
	{
		if (RelationUsesLocalBuffers((Relation) lfirst(cell)))
			return true;
	}
	return false;
}

/* Finds or adds the column.  One that is known keeps the scale that it has reached. */
SourceColumn *
gpuq6_source_column(Source *source, const ColumnKey *key)
{
	SourceColumn *column;
	ListCell	 *cell;

	foreach(cell, source->columns)
	{
		column = lfirst(cell);
		if (columns_are_alike(&column->key, key))
			return column;
	}
	column = palloc(sizeof(SourceColumn));
	*column = (SourceColumn){
		.rel = source->rel, .key = *key, .values = string_set_strings(&(StringSet){0})};
	if (source->recalls && key->encoding == ENCODE_DICTIONARY)
		gpuq6_recall_dictionary(column);
	source->columns = lappend(source->columns, column);
	return column;
}

static const char *
attribute_name(Relation rel, AttrNumber attnum)
{
	TupleDesc desc = RelationGetDescr(rel);

	return attnum <= desc->natts ? NameStr(TupleDescAttr(desc, attnum - 1)->attname)
								 : "";
}

/* The same column in one of the tables. */
ColumnKey
gpuq6_table_column(const Source *source, Relation table, const ColumnKey *key)
{
	const char *name = attribute_name(source->rel, key->attnum);
	AttrNumber	attnum = key->attnum;
	ColumnKey	own;

	if (table == source->rel)
		return *key;
	if (strcmp(name, attribute_name(table, attnum)) != 0)
		attnum = get_attnum(RelationGetRelid(table), name);
	if (attnum <= 0)
		elog(ERROR, "table \"%s\" lacks the inherited column \"%s\"",
			 RelationGetRelationName(table), name);

	own = gpuq6_column_key(table, attnum);
	own.encoding = key->encoding;
	own.dictionary = key->dictionary;
	own.derivation = key->derivation;
	own.is_capped = key->is_capped;
	own.scale = key->scale;
	return own;
}

/* Going by the statistics; negative if there are none. */
double
gpuq6_distinct_values(Relation rel, AttrNumber attnum)
{
	HeapTuple tuple = SearchSysCache3(
		STATRELATTINH, ObjectIdGetDatum(RelationGetRelid(rel)), Int16GetDatum(attnum),
		BoolGetDatum(rel->rd_rel->relhassubclass));
	double count;

	if (!HeapTupleIsValid(tuple))
		return -1;
	count = ((Form_pg_statistic) GETSTRUCT(tuple))->stadistinct;
	ReleaseSysCache(tuple);
	return count > 0 ? count : count == 0 ? -1 : -count * rel->rd_rel->reltuples;
}

double
gpuq6_column_distinct_values(const SourceColumn *column)
{
	return column->derivation == NULL
			   ? gpuq6_distinct_values(column->rel, column->key.attnum)
			   : -1;
}
