/*
 * feed_cuda.cuh
 *	  The source of a pipeline that reads a table and has joins, for a GPU.
 *
 * Most rows of a star query fail the filter or a selective join.  So whole strips go
 * through the filter and are SCREENED by the bits of those joins' sides, with each
 * column loaded only where rows are left.  The warp then gathers what is left of its
 * strips, and of later ones, until each thread has a row.
 *
 * A row's position is its piece's number and its own, in the halves of a word.
 */

#define LOAD_CODE(column, T) \
	row->code##column = *ELEMENT(T, columns[column].codes, (uint32_t) position);

ROW_FN void
read_row(const KernelJob *job, uint64_t position, KernelColumn *columns, Row *row)
{
	const KernelScan &scan = job->scan;
	size_t			  number = position >> 32;

	FILTER_COLUMNS(LOAD_COLUMN)
	LATE_COLUMNS(LOAD_COLUMN)
	FILTER_COLUMNS(LOAD_CODE)
	LATE_COLUMNS(LOAD_CODE)
}

#define SCREEN_STRIP(n, NEW_COLUMNS, COLUMNS) \
	NEW_COLUMNS(LOAD_PASSED) \
	KEEP_ROWS(COLUMNS, screen##n)

/* One bit for each row that is left. */
ROW_FN uint32_t
screen_strip(const KernelScan &scan, const Args *args, size_t number, uint32_t strip,
			 uint32_t *faults)
{
	KernelPiece	 piece = *ELEMENT(KernelPiece, scan.pieces, number);
	KernelColumn columns[NCOLUMNS + 1];
	Row			 row;

	FILTER_COLUMNS(LOAD_COLUMN)
	LATE_COLUMNS(LOAD_COLUMN)
	if (strip * STRIP_ROWS >= piece.nrows)
		return 0;

	uint32_t active = live_rows(piece, strip);

	FILTER_COLUMNS(LOAD_ALL)
	KEEP_ROWS(FILTER_COLUMNS, row_filter)
	SCREENS(SCREEN_STRIP)
	return active;
}

/* See join_cuda.cuh. */
struct Feed
{
	Tiles	 tiles;
	uint64_t first;		 /* position of the warp's strips */
	uint32_t rows;		 /* that are left of this thread's */
	uint32_t up_to_mine; /* how many those are, with the lanes before */
	uint32_t count;		 /* the same for the warp */
	uint32_t ntaken;
};

ROW_FN Feed
feed_begin(const KernelJob *job)
{
	return Feed{block_tiles(job->scan)};
}

ROW_FN bool
feed_refill(const KernelJob *job, const Args *args, Feed *feed, uint32_t *faults)
{
	uint32_t strip;
	size_t	 number;

	if (feed->tiles.next >= feed->tiles.end || __any_sync(~0u, sink_is_full(job)))
		return false;
	number = take_tile(job->scan, &feed->tiles, &strip);
	feed->first = number << 32 | (strip - LANE) * STRIP_ROWS;
	feed->rows = screen_strip(job->scan, args, number, strip, faults);
	feed->up_to_mine = sum_up_to_lane((uint32_t) __popc(feed->rows));
	feed->count = __shfl_sync(~0u, feed->up_to_mine, WARP_THREADS - 1);
	feed->ntaken = 0;
	return true;
}

/*
 * Where the n-th of the rows that are left is among the warp's; garbage past the last.
 */
ROW_FN uint32_t
feed_row(const Feed *feed, uint32_t n)
{
	if (feed->count == WARP_THREADS * STRIP_ROWS)
		return n;

	uint32_t owner = first_lane_above(feed->up_to_mine, n);
	uint32_t rows = __shfl_sync(~0u, feed->rows, owner);
	uint32_t nlater = __shfl_sync(~0u, feed->up_to_mine, owner) - 1 - n;

	for (int i = 0; i < STRIP_ROWS - 1 && i < nlater; i++)
		rows &= ~(0x80000000u >> __clz(rows | 1));
	return owner * STRIP_ROWS + 31 - __clz(rows);
}

ROW_FN bool
feed_next(const KernelJob *job, const Args *args, Feed *feed, uint64_t *position,
		  uint32_t *faults)
{
	uint32_t nfilled = 0;

	*position = NO_POSITION;
#pragma unroll 1
	while (nfilled < WARP_THREADS &&
		   (feed->ntaken < feed->count || feed_refill(job, args, feed, faults)))
	{
		uint32_t count = min(WARP_THREADS - nfilled, feed->count - feed->ntaken);
		uint32_t row = count > 0 ? feed_row(feed, feed->ntaken + LANE - nfilled) : 0;

		if (LANE - nfilled < count)
			*position = feed->first + row;
		nfilled += count;
		feed->ntaken += count;
	}
	return nfilled > 0;
}
