/*
 * sink_total_cpu.h
 *	  How the accumulators of a host thread get into its result.
 */

ROW_FN void
sink_end(const KernelJob *job, const Sink *sink, uint32_t faults)
{
	KernelResult *result = (KernelResult *) job->results;
	Cell		  cells[NCELLS];

	sink_export(sink, cells);
	for (int c = 0; c < NCELLS; c++)
		result->cells[c] = cell_merge(cell_kinds[c], result->cells[c], cells[c]);
	result->faults |= faults;
}
