/*
 * scan_cpu.h
 *	  The source of a pipeline that reads a table, for a host thread.
 *
 * A strip of rows goes through the filter together.  If many pass, all go on under a
 * mask; otherwise the codes of those few are first gathered.  With joins, the rows that
 * are left go through one screen after the other, and then through the joins one at a
 * time.
 */

#define COLUMNS(X) \
	FILTER_COLUMNS(X) \
	LATE_COLUMNS(X)

#define COPY_COLUMN(column, T) columns[column] = shared_columns[column];
#define FIND_CODES(column, T) \
	const T *codes##column = (const T *) columns[column].codes + first;
#define LOAD_CODE(column, T) row.code##column = codes##column[r];

#define DECLARE_GATHERED(column, T) T gathered##column[STRIP_ROWS / SPARSE_SHARE];
#define GATHER_CODES(column, T) \
	for (uint32_t n = 0; n < count; n++) \
		gathered##column[n] = codes##column[rows[n]]; \
	codes##column = gathered##column;

#define SCREEN_ROWS(number, NEW_COLUMNS, KEY_COLUMNS) \
	nrows = count; \
	count = 0; \
	for (uint32_t n = 0; n < nrows; n++) \
	{ \
		size_t r = rows[count] = rows[n]; \
		Row	   row; \
\
		KEY_COLUMNS(LOAD_CODE) \
		count += screen##number(args, columns, &row, true, &faults); \
	}

ROW_FN void
scan_strip(const KernelJob *job, const Args *args, const KernelColumn *columns,
		   size_t first, size_t nrows, Sink *sink, Progress *progress)
{
	Mask	 passed;
	RowList	 rows;
	uint32_t faults = 0;
	uint16_t npassed = 0;
	uint32_t count;

	COLUMNS(FIND_CODES)
	COLUMNS(DECLARE_GATHERED)
#pragma GCC ivdep
	for (size_t r = 0; r < nrows; r++)
	{
		Row row;

		FILTER_COLUMNS(LOAD_CODE)
		passed[r] = row_filter(args, columns, &row, true, &faults);
	}
	for (size_t r = 0; r < nrows; r++)
		npassed += passed[r];

#if NJOINS > 0
	count = list_rows(passed, nrows, npassed, rows);
	SCREENS(SCREEN_ROWS)
	progress->faults |= faults;
	for (uint32_t n = 0; n < count; n++)
	{
		size_t r = rows[n];
		Row	   row;

		COLUMNS(LOAD_CODE)
		join_row(job, args, columns, &row, NULL, sink, progress);
	}
#else
	if (npassed < nrows / SPARSE_SHARE)
	{
		nrows = count = list_rows(passed, nrows, npassed, rows);
		COLUMNS(GATHER_CODES)
		memset(passed, true, count);
	}
#pragma GCC ivdep
	for (size_t r = 0; r < nrows; r++)
	{
		Row		row;
		Outputs out;

		COLUMNS(LOAD_CODE)
		out = row_outputs(args, columns, &row, passed[r] != 0, &faults);
		sink_put(job, args, sink, r, &out, passed[r] != 0);
	}
	progress->faults = sink_flush(job, sink, nrows, progress->faults | faults);
#endif
}

static __attribute__((noinline)) void
scan_rows(const KernelJob *shared_job, const Args *shared_args,
		  const KernelColumn *shared_columns, size_t begin, size_t end,
		  Sink *restrict sink, Progress *restrict progress)
{
	/* Copies, which a store into the sink is known not to change. */
	const KernelJob job = *shared_job;
	const Args		args = *shared_args;
	KernelColumn	columns[NCOLUMNS + 1];

	COLUMNS(COPY_COLUMN)
	begin = op_greater(size_t, begin, job.first_row);
	end = op_lesser(size_t, end, job.end_row);
	for (size_t first = begin; first < end && progress->faults == 0;
		 first += STRIP_ROWS)
		scan_strip(&job, &args, columns, first,
				   op_lesser(size_t, end - first, STRIP_ROWS), sink, progress);
}

ROW_FN void
scan(const KernelJob *job, const Args *args)
{
	const KernelScan *scan = &job->scan;
	const uint32_t	 *selection = (const uint32_t *) scan->selection;
	Progress		  progress = {0};
	Sink			  sink;

	sink_begin(job, &sink);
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
					  i < piece->ngaps ? gaps[i].begin : piece->nrows, &sink,
					  &progress);
	}
	sink_end(job, &sink, end_progress(job, &progress));
}
