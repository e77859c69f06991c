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
#include "engine/slabs.h"
#include "runtime/refcount.h"

/* Identifies a column of the cache; never used twice. */
typedef uint64_t ColumnId;

/* Where codes are; see tiers.c. */
typedef enum Tier
{
	TIER_DEVICE,
	TIER_HOST,
	NTIERS
} Tier;

/* One column of one segment.  Several segments may share its codes. */
typedef struct Chunk
{
	ColumnId	   column;
	int			   width;
	Summary		   summary;
	DeviceAddr	   codes;
	size_t		   size_bytes;
	Slab		  *slab;  /* that has the codes; NULL if the device does */
	RefCount	  *refs;  /* of the codes */
	const PageSet *pages; /* that it has the values of */
} Chunk;

/* What a segment knows of each page. */
typedef struct SegmentPlaces
{
	PageBlocks	blocks;
	PageWriters writers;
	RowLayout	layout;
} SegmentPlaces;

/*
 * A query of a table that has changed goes through all of its segments, and finds none
 * in the processor's caches.  So what it needs of each comes first, and close together.
 */
typedef struct Segment
{
	RefCount	   refs;
	bool		   is_patch;
	uint32_t	   nrows;
	int			   nchunks;
	uint64_t	   ticket;		  /* the latest of the views that loaded it */
	uint64_t	   newest_writer; /* of all pages */
	SegmentPlaces *places;		  /* in the same allocation, as are the chunks' pages */
	PageSet		   pages;		  /* the others have no rows */
	Chunk		   chunks[];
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
	return sizeof(Chunk) + sizeof(PageSet) + chunk->size_bytes;
}

static inline Tier
chunk_tier(const Chunk *chunk)
{
	return chunk->slab != NULL ? TIER_HOST : TIER_DEVICE;
}

#define SEGMENT_OWN_BYTES (sizeof(Segment) + sizeof(SegmentPlaces))

/* How far ahead a loop over segments should call segment_prefetch(). */
#define PREFETCH_DISTANCE 8

/* Accepts NULL. */
static inline void
segment_prefetch(const Segment *segment, int nchunks)
{
	for (size_t offset = 0;
		 segment != NULL && offset < sizeof(Segment) + nchunks * sizeof(Chunk) + 64;
		 offset += 64)
		__builtin_prefetch((const char *) segment + offset);
}

/* NULL if the segment is NULL or lacks the column. */
static inline const Chunk *
segment_chunk(const Segment *segment, ColumnId column)
{
	for (int i = 0; segment != NULL && i < segment->nchunks; i++)
	{
		if (segment->chunks[i].column == column)
			return &segment->chunks[i];
	}
	return NULL;
}

static inline bool
view_admits(const View *view, uint64_t ticket, uint64_t writer)
{
	return writer < (ticket <= view->ticket ? view->horizon : view->late_horizon);
}

extern Segment *segment_create(int max_chunks);
extern Segment *segment_without(const Segment *segment, const ColumnId *columns,
								int ncolumns);
extern Segment *segment_moved(const Segment *segment, const ColumnId *columns,
							  int ncolumns, Tier to, Error *err);
extern Segment *segment_acquire(Segment *segment);
extern void		segment_release(Segment *segment);

extern bool chunk_read(const Chunk *chunk, size_t offset_bytes, size_t size_bytes,
					   void *to, Error *err);
extern bool segment_upload_chunk(Segment *segment, const Chunk *description,
								 const PageSet *pages, const void *codes, Error *err);
extern void segment_share_chunk(Segment *segment, const Chunk *chunk,
								const PageSet *pages);

extern bool	   segment_is_shared(const Segment *segment);
extern bool	   segment_is_on_host(const Segment *segment, const ColumnId *columns,
								  int ncolumns);
extern size_t  segment_size(const Segment *segment);
extern int	   segment_search(const Segment *segment, uint32_t block);
extern PageSet held_pages(const Held *held, const ColumnId *columns, int ncolumns);

#endif /* GPUQ6_RESIDENT_H */
