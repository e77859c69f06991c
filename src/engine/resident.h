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

typedef struct Segment
{
	RefCount	 refs;
	Stamp		 stamp; /* under which "pages" were last known to be unchanged */
	PageSet		 pages; /* whose rows count; the layout may have room for others */
	PageVersions versions;
	RowLayout	 layout;
	int			 nchunks;
	Chunk		*chunks[];
} Segment;

extern Segment *segment_create(int max_chunks);
extern Segment *segment_copy(const Segment *segment, int more_chunks);
extern Segment *segment_acquire(Segment *segment);
extern void		segment_release(Segment *segment);

extern bool	  segment_upload_chunk(Segment *segment, const Chunk *description,
								   const void *codes, Error *err);
extern void	  segment_share_chunk(Segment *segment, Chunk *chunk);
extern void	  segment_drop_chunk(Segment *segment, int position);
extern Chunk *segment_chunk(const Segment *segment, ColumnId column);

extern size_t  segment_size(const Segment *segment);
extern PageSet segment_unchanged(const Segment *segment, const PageVersions *versions);
extern bool	   segment_holds(const Segment *segment, const PageSet *pages,
							 const PageVersions *versions, const RowLayout *layout);

#endif /* GPUQ6_RESIDENT_H */
