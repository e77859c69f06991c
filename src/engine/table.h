/*
 * table.h
 *	  What the cache knows of one table.  For cache.c and eviction.c alone.
 *
 * LOCKING
 * The cache's lock guards everything here, and is held for every call.
 */
#ifndef GPUQ6_TABLE_H
#define GPUQ6_TABLE_H

#include "engine/coverage.h"
#include "engine/dictionary.h"

/* Coverages kept for each table; one serves a set of columns. */
#define TABLE_COVERAGES 16

/* Counts queries, to order the uses of columns. */
typedef uint64_t Tick;

typedef struct Column
{
	LIST_ENTRY(Column) link;
	ColumnKey key;
	ColumnId  id;
	uint64_t  dictionary_id; /* or zero */
	Summary	  summary;		 /* of all pieces so far, kept or not */
	int		  width;		 /* the widest so far */
	uint32_t  nchunks;
	Tick	  last_used;
	uint64_t  hits;
	uint32_t  demand; /* see Offer */
} Column;

typedef struct Table
{
	TableKey key; /* first, for the index */
	RefCount refs;
	LIST_ENTRY(Table) link;
	bool	 retired; /* out of the cache, and empty for good */
	char	 path[TABLE_PATH_SIZE];
	uint32_t npages; /* when last queried */
	Tick	 last_used;
	uint32_t demand;	 /* of queries without columns */
	uint64_t crowded_ns; /* when a segment last found no room */

	LIST_HEAD(, Column) columns;
	Segment **segments;
	uint32_t  nsegments; /* the last of them is not NULL */
	uint32_t  max_segments;

	uint64_t  generation; /* advances when a segment changes */
	Coverage *coverages[TABLE_COVERAGES];
	unsigned  next_coverage;
} Table;

typedef LIST_HEAD(TableList, Table) TableList;

/* The size of all tables' segments, and of their dictionaries. */
extern uint64_t tables_size(void);

extern Table *table_create(const TableRequest *request);
extern void	  table_retire(Table *table);
extern void	  table_release(Table *table);

extern Column		 *table_column(const Table *table, ColumnId id);
extern Column		 *table_open_column(Table *table, const ColumnKey *key,
										uint64_t dictionary_id);
extern DictionaryName table_dictionary_name(const TableKey	*table,
											const ColumnKey *key);

extern Segment *table_segment(const Table *table, uint32_t number);
extern bool		table_set_segment(Table *table, uint32_t number, Segment *segment);
extern void		table_truncate(Table *table, uint32_t nsegments);
extern void		table_drop_chunk(Table *table, uint32_t number, ColumnId column);

#endif /* GPUQ6_TABLE_H */
