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
	uint64			version; /* PAGE_UNVERSIONED if they must not be kept */
	int				count;
	HeapTupleHeader tuples[MaxHeapTuplesPerPage];
} PageRows;

extern const char *gpuq6_table_refusal(Relation rel);
extern const char *gpuq6_snapshot_refusal(Snapshot snapshot);
extern bool		   gpuq6_table_is_keepable(Relation rel);

extern TableKey	 gpuq6_table_key(Relation rel);
extern ColumnKey gpuq6_column_key(Relation rel, AttrNumber attnum);

extern VisibleRun *gpuq6_survey_table(Relation rel, uint32 *npages, uint32 *nruns);
extern uint64	   gpuq6_page_version(Buffer buffer, const Stamp *stamp);
extern void		   gpuq6_read_page(Relation rel, Snapshot snapshot, Buffer buffer,
								   const Stamp *stamp, PageRows *rows);

#endif /* GPUQ6_VISIBILITY_H */
