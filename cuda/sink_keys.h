/*
 * sink_keys.h
 *	  What the sinks that have keys share.
 */

#define PUT_KEY(n, word, nwords) \
	key_put(key + word, nwords, args->keys[n], out->key##n, out->is_null##n);

ROW_FN void
row_key(const Args *args, const Outputs *out, uint64_t *key)
{
	for (int i = 0; i < KEY_WORDS; i++)
		key[i] = 0;
	KEYS(PUT_KEY)
}

/* All threads of a warp must call this together. */
ROW_FN void
groups_report(KernelGroups groups, uint32_t nadded, uint32_t faults)
{
	GroupReport *report = &groups_header(groups)->report;

	word_add_together(&report->count, nadded);
	if (faults != 0)
		word_or(&report->faults, faults);
}
