/*
 * source.h
 *	  The tables that a query reads, and what it knows of their columns.
 */
#ifndef GPUQ6_SOURCE_H
#define GPUQ6_SOURCE_H

#include "nodes/pg_list.h"
#include "utils/relcache.h"

#include "pg/offload.h"

/* PostgreSQL runs a side that the planner expects to be no larger than this... */
#define MAX_STREAMED_ROWS 1000000

/* ...and it is given up if it then takes more memory than that. */
#define MAX_STREAMED_BYTES (256 << 20)

/* A column of the relation that the query names. */
typedef struct SourceColumn
{
	Relation  rel;
	ColumnKey key;
	Expr	 *derivation; /* NULL unless it is derived */

	/* What the engine last said of its dictionary. */
	uint64	dictionary_id;
	uint32	nvalues;
	Strings values;		/* all of them, or none... */
	uint32	max_values; /* ...if they were too many or too long when so many were asked
						   for */
} SourceColumn;

/* What one execution knows of one relation. */
typedef struct Source
{
	/* Of a table. */
	Relation rel;
	List	*tables;  /* Relations that hold its rows: itself, partitions or children */
	List	*columns; /* SourceColumns that have been asked for */
	bool	 recalls; /* the dictionaries of earlier executions */

	/* Of a streamed relation. */
	uint32			nrows;
	NullableDatum **rows;
	List		   *arrays; /* that have been made of those */
} Source;

extern Source *gpuq6_open_sources(const Offload *offload);
extern void	   gpuq6_close_sources(const Offload *offload, Source *sources);

extern List *gpuq6_open_inheritors(Relation rel);
extern void	 gpuq6_close_tables(List *tables);
extern bool	 gpuq6_has_local_table(List *tables);

extern SourceColumn *gpuq6_source_column(Source *source, const ColumnKey *key);
extern ColumnKey	 gpuq6_table_column(const Source *source, Relation table,
										const ColumnKey *key);
extern double		 gpuq6_column_distinct_values(const SourceColumn *column);
extern double		 gpuq6_distinct_values(Relation rel, AttrNumber attnum);

#endif /* GPUQ6_SOURCE_H */
