/*
 * sink_groups_cpu.h
 *	  The sink of a pipeline with keys, for a host thread: a table of its own.
 */

typedef struct Sink
{
	uint32_t nadded;
} Sink;

ROW_FN Sink
sink_begin(const KernelJob *job)
{
	return (Sink){0};
}

ROW_FN void
sink_row(const KernelJob *job, const Args *args, Sink *sink, const Outputs *out,
		 bool active, uint32_t *faults)
{
	uint64_t slot;

	if (!active || *faults != 0)
		return;
	slot = row_slot(job, args, out, &sink->nadded, faults);
	if (slot != NO_SLOT)
		row_apply(slot_cells(job, slot), out);
}

ROW_FN void
sink_end(const KernelJob *job, const Sink *sink, uint32_t faults)
{
	groups_report(job->groups, sink->nadded, faults);
}
