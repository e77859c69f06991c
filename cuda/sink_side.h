/*
 * sink_side.h
 *	  The sink of a pipeline that makes a side: an entry for each row, in no order.
 *
 * Rows for which there is no room are counted all the same, so that a second launch can
 * be given enough.
 */

typedef struct Sink
{
	uint64_t next; /* places that this thread has claimed */
	uint64_t end;
} Sink;

ROW_FN Sink
sink_begin(const KernelJob *job)
{
	Sink sink = {0, 0};

	return sink;
}

/* Claims on one address take turns, so a source claims for several rows if it can. */
ROW_FN void
sink_reserve(const KernelJob *job, Sink *sink, uint32_t nrows)
{
	sink->next = word_add_few(&groups_header(job->groups)->report.count, nrows);
	sink->end = sink->next + nrows;
}

ROW_FN void
sink_row(const KernelJob *job, const Args *args, Sink *sink, const Outputs *out,
		 bool active, uint32_t *faults)
{
	uint64_t fields[KEY_WORDS];

	if (!active)
		return;
	if (sink->next == sink->end)
		sink_reserve(job, sink, 1);
	if (++sink->next > job->groups.nslots)
		return;
	row_key(args, out, fields);
	for (int i = 0; i < KEY_WORDS; i++)
		*ELEMENT(uint64_t, job->groups.entries, sink->next * KEY_WORDS + i) = fields[i];
}

ROW_FN bool
sink_is_full(const KernelJob *job)
{
	return false;
}

ROW_FN void
sink_end(const KernelJob *job, const Sink *sink, uint32_t faults)
{
	groups_report(job->groups, 0, faults);
}
