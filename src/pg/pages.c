/*
 * pages.c
 *	  Pinning a table's pages, mostly in order.
 *
 * Decoding a page takes about 2 us, so the cache misses and page faults on the way
 * to it matter, and a new worker has nothing of shared memory in its page tables.
 */
#include "postgres.h"

#include <sys/mman.h>
#include <unistd.h>

#include "access/parallel.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "utils/rel.h"

#include "pg/compat.h"
#include "pg/pages.h"

/* Like a sequential scan, a load of many pages leaves the other buffers alone. */
PageReader
gpuq6_page_reader(uint32 npages)
{
	return (PageReader){.strategy = npages > (uint32) NBuffers / 4
										? GetAccessStrategy(BAS_BULKREAD)
										: NULL};
}

/*
 * A table that was read in order lies in adjacent buffers.  Trying the next one
 * saves the lookup in the buffer table, which is 15% of a load.
 */
static bool
pin_adjacent(PageReader *reader, BlockNumber block)
{
	if (reader->last <= InvalidBuffer || reader->last >= NBuffers ||
		RelationUsesLocalBuffers(reader->rel) ||
		!ReadRecentBuffer(RelationGetLocator(reader->rel), MAIN_FORKNUM, block,
						  reader->last + 1))
		return false;
	reader->last++;
	pgstat_count_buffer_read(reader->rel);
	pgstat_count_buffer_hit(reader->rel);
	return true;
}

/*
 * A read fault maps 64 kB, most of it in vain when buffers are scattered.  This
 * maps just the one, as a write would, but writes nothing; it saves a quarter of
 * such a load.
 */
static void
map_buffer(Buffer buffer)
{
	uintptr_t page = (uintptr_t) BufferGetPage(buffer);
	uintptr_t start = TYPEALIGN_DOWN(getpagesize(), page);

	(void) madvise((void *) start, page + BLCKSZ - start, MADV_POPULATE_WRITE);
}

Buffer
gpuq6_pin_page(PageReader *reader, BlockNumber block)
{
	CHECK_FOR_INTERRUPTS();
	if (pin_adjacent(reader, block))
		return reader->last;

	reader->last = ReadBufferExtended(reader->rel, MAIN_FORKNUM, block, RBM_NORMAL,
									  reader->strategy);
	if (IsParallelWorker())
		map_buffer(reader->last);
	return reader->last;
}
