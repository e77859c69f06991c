/*
 * scan_cuda.cuh
 *	  The source of a pipeline that reads a table and has no joins, for a GPU.
 */

ROW_FN void
scan_strip(const KernelJob *job, const Args *args, const KernelPiece &piece,
		   const KernelColumn *columns, uint32_t strip, Sink *sink, uint32_t *faults)
{
	uint32_t active = live_rows(piece, strip);
	Row		 row;
	Outputs	 out;

	FILTER_COLUMNS(LOAD_ALL)
	KEEP_ROWS(FILTER_COLUMNS, row_filter)
	LATE_COLUMNS(LOAD_PASSED)
#if MAKES_SIDE
	sink_reserve(job, sink, __popc(active));
#endif
#pragma unroll
	for (int r = 0; r < STRIP_ROWS; r++)
	{
		FILTER_COLUMNS(PICK_CODE)
		LATE_COLUMNS(PICK_CODE)
		out = row_outputs(args, columns, &row, active & 1u << r, faults);
		sink_row(job, args, sink, &out, active & 1u << r, faults);
	}
}

ROW_FN void
scan(const KernelJob *job, const Args *args)
{
	const KernelScan &scan = job->scan;
	Sink			  sink;
	uint32_t		  faults = 0;

	sink_begin(job, &sink);
#pragma unroll 1
	for (Tiles tiles = block_tiles(scan); tiles.next < tiles.end && !sink_is_full(job);)
	{
		uint32_t	 strip;
		size_t		 number = take_tile(scan, &tiles, &strip);
		KernelPiece	 piece = *ELEMENT(KernelPiece, scan.pieces, number);
		KernelColumn columns[NCOLUMNS + 1];

		FILTER_COLUMNS(LOAD_COLUMN)
		LATE_COLUMNS(LOAD_COLUMN)
		if (strip * STRIP_ROWS < piece.nrows)
			scan_strip(job, args, piece, columns, strip, &sink, &faults);
	}
	sink_end(job, &sink, faults);
}
