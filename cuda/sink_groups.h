/*
 * sink_groups.h
 *	  A row's way into a table of groups, as far as both devices share it.
 */

/* A table is taken to be full at about two thirds. */
#define MAX_PROBES 96

#define ROW_CELL(kind, input) \
	((kind) == CELL_FLOAT_SUM	 ? cell_from_float(input) \
	 : (kind) == CELL_FLOAT_PAIR ? cell_from_pair(input, 0) \
								 : cell_from_int(input))

#define APPLY_CELL(n, kind, name, word, nwords) \
	if (out->counts##n) \
		words_apply(cells + word, kind, nwords, ROW_CELL(kind, out->input##n));

ROW_FN int
head_words(const KernelJob *job)
{
	return KEYS_ARE_PACKED && job->groups.is_dense
			   ? 0
			   : HEAD_WORDS(KEYS_ARE_PACKED, KEY_WORDS);
}

ROW_FN uint64_t *
slot_cells(const KernelJob *job, uint64_t slot)
{
	return ELEMENT(uint64_t, job->groups.entries,
				   slot * (head_words(job) + CELL_WORDS) + head_words(job));
}

/* The key of a row that has faulted may be anything, but its slot must exist. */
ROW_FN uint64_t
key_slot(const KernelJob *job, const uint64_t *key, uint32_t *nadded, uint32_t *faults)
{
	uint64_t slot;

	if (GROUPS_ARE_FEW || head_words(job) == 0)
		return key[0] & (job->groups.nslots - 1);
	slot = groups_locate(job->groups, head_words(job) + CELL_WORDS, key, KEY_WORDS,
						 KEYS_ARE_PACKED, MAX_PROBES, nadded);
	if (slot == NO_SLOT)
		word_or(&groups_header(job->groups)->report.faults, *faults |= FAULT_FULL);
	return slot;
}

/* Whether another thread has found the table full. */
ROW_FN bool
sink_is_full(const KernelJob *job)
{
	return !GROUPS_ARE_FEW && head_words(job) > 0 &&
		   FRESH(&groups_header(job->groups)->report.faults) != 0;
}
