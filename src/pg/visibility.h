/*
 * visibility.h
 *	  When resident rows may stand in for a page.
 */
#ifndef GPUQ6_VISIBILITY_H
#define GPUQ6_VISIBILITY_H

#include "access/htup_details.h"
#include "storage/buf.h"
#include "utils/relcache.h"
#include "utils/snapshot.h"

#include "common/protocol.h"

/* The visible rows of a page.  They are good while its buffer stays pinned. */
typedef struct PageRows
{
	bool			may_be_kept;
	uint64			newest_writer; /* if so */
	int				count;
	HeapTupleHeader tuples[MaxHeapTuplesPerPage];
} PageRows;

extern const char *gpuq6_table_refusal(Relation rel);
extern const char *gpuq6_snapshot_refusal(Snapshot snapshot);
extern bool		   gpuq6_table_is_keepable(Relation rel);

extern TableKey	 gpuq6_table_key(Relation rel);
extern ColumnKey gpuq6_column_key(Relation rel, AttrNumber attnum);

extern View gpuq6_take_view(Snapshot snapshot);
extern void gpuq6_read_page(Relation rel, Snapshot snapshot, Buffer buffer,
							bool is_wanted, PageRows *rows);

#endif /* GPUQ6_VISIBILITY_H */
