/*
 * sink_side_cuda.cuh
 *	  The sink of a pipeline that makes a side, for a GPU.
 *
 * Each row gets an entry, in no order.  Rows for which there is no room are counted all
 * the same, so that a second launch can be given enough.
 */

/* Claims on one address take turns, so scan_cuda.cuh claims for a strip at a time. */
#define SOURCE_RESERVES (READS_TABLE && NJOINS == 0)

typedef struct Sink
{
	uint64_t next; /* of the places that this thread has claimed */
} Sink;

ROW_FN void
sink_begin(const KernelJob *job, Sink *sink)
{
	sink->next = 0;
}

ROW_FN void
sink_reserve(const KernelJob *job, Sink *sink, uint32_t nrows)
{
	sink->next = word_add_few(&groups_header(job->groups)->report.count, nrows);
}

ROW_FN void
sink_row(const KernelJob *job, const Args *args, Sink *sink, const Outputs *out,
		 bool active, uint32_t *faults)
{
	uint64_t fields[KEY_WORDS];

	if (!active)
		return;
	if (!SOURCE_RESERVES)
		sink_reserve(job, sink, 1);
	if (++sink->next > job->groups.nslots)
		return;
	row_key(args, out, fields);
	for (int i = 0; i < KEY_WORDS; i++)
		*ELEMENT(uint64_t, job->groups.entries, sink->next * KEY_WORDS + i) = fields[i];
}

ROW_FN void
sink_end(const KernelJob *job, const Sink *sink, uint32_t faults)
{
	groups_report(job->groups, 0, faults);
}
