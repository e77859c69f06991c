/*
 * sink_side_cpu.h
 *	  The sink of a pipeline that makes a side, for a host thread.
 *
 * As on a GPU, rows for which there is no room are counted all the same.
 */

#define SPARSE_SHARE 4

typedef struct Sink
{
	uint32_t nrows;
	Mask	 active;
	uint64_t fields[KEY_WORDS][STRIP_ROWS];
} Sink;

ROW_FN void
sink_begin(const KernelJob *job, Sink *sink)
{
	sink->nrows = 0;
}

ROW_FN void
sink_put(const KernelJob *job, const Args *args, Sink *sink, size_t r,
		 const Outputs *out, bool active)
{
	uint64_t fields[KEY_WORDS];

	row_key(args, out, fields);
	for (int i = 0; i < KEY_WORDS; i++)
		sink->fields[i][r] = fields[i];
	sink->active[r] = active;
}

static __attribute__((noinline)) uint32_t
sink_flush(const KernelJob *job, Sink *sink, size_t nrows, uint32_t faults)
{
	RowList	  rows;
	uint32_t  count = list_rows(sink->active, nrows, nrows, rows);
	uint64_t  first = word_add(&groups_header(job->groups)->report.count, count);
	uint64_t *entries = ELEMENT(uint64_t, job->groups.entries, (first + 1) * KEY_WORDS);

	if (first + count > job->groups.nslots)
		return faults;
	for (uint32_t n = 0; n < count; n++)
	{
		for (int i = 0; i < KEY_WORDS; i++)
			entries[n * KEY_WORDS + i] = sink->fields[i][rows[n]];
	}
	return faults;
}

ROW_FN void
sink_report(const KernelJob *job, const Sink *sink, uint32_t faults)
{
	groups_report(job->groups, 0, faults);
}
