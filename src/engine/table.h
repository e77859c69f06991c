/*
 * table.h
 *	  What the cache knows of one table.
 *
 * LOCKING
 * The registry's lock guards everything here, and is held for every call.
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
	uint32_t  nmovable[NTIERS]; /* of those, the ones with codes that are in a base */
	Tick	  last_used;
	Tick	  used_before;
	uint64_t  hits;
	uint32_t  demand; /* see Offer */
} Column;

/* Pages on their way into a table, of so many of its ranges. */
typedef struct Pending
{
	LIST_ENTRY(Pending) link;
	uint32_t first;
	uint32_t count;	  /* zero unless the table knows of it */
	PageSet *changed; /* meanwhile; NULL if none has */
	bool	 spoiled; /* any may have */
} Pending;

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
	uint32_t last_moved; /* range */
	uint64_t crowded_ns; /* when a segment last found no room */

	LIST_HEAD(, Column) columns;

	/*
	 * A base for each range that it has ever had, and then the patches, oldest first.
	 */
	Held	*held;
	uint32_t nbases;
	uint32_t npatches;
	uint32_t max_held;
	uint32_t nsegments;	 /* of those that are not NULL */
	PageSet *patched;	 /* for each range: its pages that a patch may have */
	uint64_t patched_ns; /* when one was last added */
	LIST_HEAD(, Pending) pending;

	Seal	 seal;		   /* under which no change is left to be noted */
	uint64_t missed_until; /* zero, or the end of a gap that only the seal can bridge */
	uint64_t ticket;	   /* the greatest of any segment so far */
	uint64_t newest_writer;

	uint64_t  generation; /* advances with each change of "held" */
	Coverage *coverages[TABLE_COVERAGES];
	unsigned  next_coverage;
} Table;

typedef LIST_HEAD(TableList, Table) TableList;

/* The size of all tables' segments, and of their dictionaries. */
extern uint64_t tables_size(void);

/* Of that, the codes of their bases. */
extern uint64_t tables_movable_size(Tier tier);

extern Table *table_create(const TableRequest *request);
extern void	  table_retire(Table *table);
extern void	  table_release(Table *table);

extern Column		 *table_column(const Table *table, ColumnId id);
extern Column		 *table_open_column(Table *table, const ColumnKey *key,
										uint64_t dictionary_id);
extern DictionaryName table_dictionary_name(const TableKey	*table,
											const ColumnKey *key);

extern bool table_resize(Table *table, uint32_t npages);
extern void table_set(Table *table, uint32_t index, const Held *held);
extern bool table_add_patch(Table *table, const Held *patch);
extern void table_drop_chunk(Table *table, uint32_t index, ColumnId column);

extern void table_strike(Table *table, uint32_t block);
extern void table_forget(Table *table);
extern void table_miss_changes(Table *table, uint64_t position);
extern void table_set_seal(Table *table, const Seal *seal, uint64_t position);

extern void	   table_expect(Table *table, Pending *pending, uint32_t first,
							uint32_t count);
extern PageSet pending_unchanged(const Pending *pending, const Segment *segment);
extern void	   pending_end(Pending *pending);

static inline uint32_t
table_nheld(const Table *table)
{
	return table->nbases + table->npatches;
}

#endif /* GPUQ6_TABLE_H */
