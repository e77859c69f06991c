/*
 * resident.h
 *	  Segments whose columns are on the device.
 *
 * Chunks and segments are immutable once shared, and live as long as anyone
 * holds them.  The cache is just one holder: a streamed segment is one that the
 * cache never got.
 */
#ifndef GPUQ6_RESIDENT_H
#define GPUQ6_RESIDENT_H

#include "common/protocol.h"
#include "engine/refcount.h"

/* Identifies a column of the cache; never used twice. */
typedef uint64_t ColumnId;

/* One column of one segment. */
typedef struct Chunk
{
	RefCount   refs;
	ColumnId   column;
	int		   width;
	Summary	   summary;
	size_t	   size_bytes;
	DeviceAddr codes;
} Chunk;

typedef struct SegmentColumn
{
	Chunk  *chunk;
	PageSet pages; /* that it has the values of */
} SegmentColumn;

typedef struct Segment
{
	RefCount	  refs;
	bool		  is_patch;
	uint64_t	  ticket;		 /* the latest of the views that loaded it */
	uint64_t	  newest_writer; /* of all pages */
	PageSet		  pages;		 /* the others have no rows */
	PageBlocks	  blocks;
	PageWriters	  writers;
	RowLayout	  layout;
	int			  ncolumns;
	SegmentColumn columns[];
} Segment;

/* A segment, or NULL, and those of its pages that have not changed since. */
typedef struct Held
{
	Segment *segment;
	PageSet	 current;
} Held;

static inline size_t
chunk_size(const Chunk *chunk)
{
	return sizeof(SegmentColumn) + sizeof(Chunk) + chunk->size_bytes;
}

static inline bool
view_admits(const View *view, uint64_t ticket, uint64_t writer)
{
	return writer < (ticket <= view->ticket ? view->horizon : view->late_horizon);
}

extern Segment *segment_create(int max_columns);
extern Segment *segment_without(const Segment *segment, ColumnId column);
extern Segment *segment_acquire(Segment *segment);
extern void		segment_release(Segment *segment);

extern bool segment_upload_chunk(Segment *segment, const Chunk *description,
								 const PageSet *pages, const void *codes, Error *err);
extern void segment_share_chunk(Segment *segment, Chunk *chunk, const PageSet *pages);

extern const SegmentColumn *segment_column(const Segment *segment, ColumnId column);
extern size_t				segment_size(const Segment *segment);
extern int					segment_search(const Segment *segment, uint32_t block);
extern PageSet held_pages(const Held *held, const ColumnId *columns, int ncolumns);

#endif /* GPUQ6_RESIDENT_H */
