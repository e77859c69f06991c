/*
 * scan_cpu.h
 *	  The source of a pipeline that reads a table, for a host thread.
 *
 * Without joins the row loop has no branch, so that the compiler can vectorize it.
 */

#define COPY_COLUMN(column, T) columns[column] = shared_columns[column];
#define LOAD_CODE(column, T) row.code##column = ((const T *) columns[column].codes)[i];

static void
scan_rows(const KernelJob *shared_job, const Args *shared_args,
		  const KernelColumn *shared_columns, size_t begin, size_t end)
{
	/* Copies, which a store into a table of groups is known not to change. */
	const KernelJob job = *shared_job;
	const Args		args = *shared_args;
	KernelColumn	columns[NCOLUMNS + 1];
	Sink			sink = sink_begin(&job);
	Progress		progress = {0};

	FILTER_COLUMNS(COPY_COLUMN)
	LATE_COLUMNS(COPY_COLUMN)
	for (size_t i = begin; i < end; i++)
	{
		Row row;

		FILTER_COLUMNS(LOAD_CODE)
		LATE_COLUMNS(LOAD_CODE)
		take_row(&job, &args, columns, &row, &sink, &progress);
	}
	sink_end(&job, &sink, end_progress(&job, &progress));
}

ROW_FN void
scan(const KernelJob *job, const Args *args)
{
	const KernelScan *scan = &job->scan;
	const uint32_t	 *selection = (const uint32_t *) scan->selection;

	for (uint32_t entry = scan->first;
		 entry < scan->first + scan->count && !sink_is_full(job); entry++)
	{
		size_t				number = selection ? selection[entry] : entry;
		const KernelPiece  *piece = (const KernelPiece *) scan->pieces + number;
		const KernelColumn *columns =
			(const KernelColumn *) scan->columns + number * NCOLUMNS;
		const KernelGap *gaps = (const KernelGap *) piece->gaps;

		for (uint32_t i = 0; i <= piece->ngaps; i++)
			scan_rows(job, args, columns, i > 0 ? gaps[i - 1].end : 0,
					  i < piece->ngaps ? gaps[i].begin : piece->nrows);
	}
}
