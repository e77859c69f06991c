/*
 * sink_rows_cpu.h
 *	  How a host thread's sink takes rows that come one at a time.
 */

ROW_FN void
sink_row(const KernelJob *job, const Args *args, Sink *sink, const Outputs *out,
		 bool active, uint32_t *faults)
{
	sink_put(job, args, sink, sink->nrows, out, active);
	if (++sink->nrows < STRIP_ROWS)
		return;
	*faults = sink_flush(job, sink, STRIP_ROWS, *faults);
	sink->nrows = 0;
}

ROW_FN void
sink_end(const KernelJob *job, Sink *sink, uint32_t faults)
{
	sink_report(job, sink, sink_flush(job, sink, sink->nrows, faults));
}
