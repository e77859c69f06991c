/*
 * sink_ranks.h
 *	  The sink of a pipeline that chooses groups: the keys of each, as its rank.
 *
 * Its source is a table of groups, which scan_groups.h goes through in this order.
 */

typedef struct Sink
{
	uint64_t slot;
} Sink;

ROW_FN void
sink_begin(const KernelJob *job, Sink *sink)
{
	sink->slot = FIRST_SLOT;
}

ROW_FN void
sink_row(const KernelJob *job, const Args *args, Sink *sink, const Outputs *out,
		 bool active, uint32_t *faults)
{
	uint64_t key[KEY_WORDS];

	row_key(args, out, key);
	for (int i = 0; i < KEY_WORDS; i++)
		*ELEMENT(uint64_t, job->ranks, i * job->source.nslots + sink->slot) =
			active ? key[i] : NO_RANK;
	sink->slot += SLOT_STEP;
}

ROW_FN void
sink_end(const KernelJob *job, const Sink *sink, uint32_t faults)
{
	groups_report(job->source, 0, faults);
}
