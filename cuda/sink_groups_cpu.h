/*
 * sink_groups_cpu.h
 *	  The sink of a pipeline with keys, for a host thread.
 *
 * All threads share the table, and so change it atomically.  Each lane first gathers
 * rows in a cache of its own, which lasts from one launch to the next.  If that is
 * DIRECT it has a place for every slot.  Otherwise a slot gets its place if it is the
 * first to come, as on a GPU, and the others go to the table, a RUN of adjacent rows at
 * a time.  One more place takes the rows that do not count.
 */

#define SPARSE_SHARE 3

/* Rows between asking for an entry of the table and using it. */
#define PREFETCH_ROWS 24

#define TAKE_INPUT(n, kind, name, word, nwords) \
	out.input##n = nwords > 0 ? sink->input##n[r] : 0; \
	out.counts##n = INPUT_COUNTS(n, kind, r);

#define CACHE_CELL(n, kind, name, word, nwords) \
	if (kind == CELL_SUM && nwords == 1) \
		cells[word] += (uint64_t) out->input##n; \
	else if (kind == CELL_SUM && nwords == 2) \
		*(WordPair *) &cells[word] += (int128_t) out->input##n; \
	else if (kind == CELL_FLOAT_SUM) \
		*(FloatWord *) &cells[word] += (double) out->input##n; \
	else if (kind == CELL_FLOAT_PAIR && out->counts##n) \
		add_to_pair((FloatWord *) &cells[word], (double) out->input##n); \
	else \
		APPLY_CELL(n, kind, name, word, nwords)

#define EMPTY_CELL(n, kind, name, word, nwords) \
	words_apply(target + word, kind, nwords, \
				cell_get((GroupCell){kind, nwords, word}, cells));

typedef uint128_t WordPair __attribute__((may_alias));
typedef double	  FloatWord __attribute__((may_alias));

typedef struct Run
{
	uint64_t slot;
	uint64_t cells[CELL_WORDS];
} Run;

typedef struct Sink
{
	uint32_t nrows;
	uint32_t nadded;
	Mask	 active;
	uint32_t places[STRIP_ROWS]; /* if GROUPS_ARE_FEW, in place of the other two */
	uint64_t keys[KEY_WORDS][STRIP_ROWS];
	CELLS(DECLARE_INPUTS)
} Sink;

ROW_FN void
sink_begin(const KernelJob *job, Sink *sink)
{
	sink->nrows = sink->nadded = 0;
}

ROW_FN void
sink_put(const KernelJob *job, const Args *args, Sink *sink, size_t r,
		 const Outputs *out, bool active)
{
	uint64_t key[KEY_WORDS];

	row_key(args, out, key);
	if (GROUPS_ARE_FEW)
		sink->places[r] =
			active ? (uint32_t) key[0] & (job->ncached - 1) : job->ncached;
	else
		sink->active[r] = active;
	for (int i = 0; !GROUPS_ARE_FEW && i < KEY_WORDS; i++)
		sink->keys[i][r] = key[i];
	CELLS(PUT_INPUT)
}

ROW_FN Outputs
strip_inputs(const Sink *sink, size_t r)
{
	Outputs out;

	CELLS(TAKE_INPUT)
	return out;
}

ROW_FN uint64_t *
cache_cells(const KernelJob *job, size_t place)
{
	return ELEMENT(uint64_t, job->cache, place * CELL_WORDS);
}

/* For each place, its slot plus one. */
ROW_FN uint32_t *
cache_tags(const KernelJob *job)
{
	return (uint32_t *) cache_cells(job, job->ncached + 1);
}

ROW_FN bool
cache_is_direct(const KernelJob *job)
{
	return GROUPS_ARE_FEW || job->ncached == job->groups.nslots;
}

ROW_FN void
add_to_pair(FloatWord *pair, double value)
{
	pair[1] += sum_error(pair[0], value);
	pair[0] += value;
}

/* Without cells, all that matters of the count is that it is not zero. */
ROW_FN void
cache_apply(uint64_t *cells, const Outputs *out)
{
	cells[0] = NCELLS > 0 ? cells[0] + 1 : 1;
	CELLS(CACHE_CELL)
}

ROW_FN void
empty_cells(const KernelJob *job, const uint64_t *cells, uint64_t slot)
{
	uint64_t *target;

	if (cells[0] == 0)
		return;
	target = slot_cells(job, slot);
	word_increase(target, cells[0]);
	CELLS(EMPTY_CELL);
}

ROW_FN void
add_to_slot(const KernelJob *job, Run *run, uint64_t slot, const Outputs *out)
{
	uint32_t  place = slot & (job->ncached - 1);
	uint32_t *tag = &cache_tags(job)[place];

	if (cache_is_direct(job))
		cache_apply(cache_cells(job, place), out);
	else if (NCELLS == 0)
	{
		if (PEEK(slot_cells(job, slot)) == 0)
			word_store(slot_cells(job, slot), 1);
	}
	else if (*tag == slot + 1 || *tag == 0)
	{
		*tag = slot + 1;
		cache_apply(cache_cells(job, place), out);
	}
	else
	{
		if (slot != run->slot)
		{
			empty_cells(job, run->cells, run->slot);
			*run = (Run){slot};
		}
		cache_apply(run->cells, out);
	}
}

ROW_FN void
strip_key(const Sink *sink, size_t r, uint64_t *key)
{
	for (int i = 0; i < KEY_WORDS; i++)
		key[i] = sink->keys[i][r];
}

ROW_FN void
prefetch_row(const KernelJob *job, const Sink *sink, size_t r)
{
	uint64_t key[KEY_WORDS];
	uint64_t slot;

	strip_key(sink, r, key);
	slot = (head_words(job) > 0 ? key_hash(key, KEY_WORDS) : key[0]) &
		   (job->groups.nslots - 1);
	if (cache_is_direct(job) || NCELLS == 0)
		__builtin_prefetch(slot_cells(job, slot) - head_words(job));
	else
	{
		__builtin_prefetch(slot_cells(job, slot) - head_words(job), 1);
		__builtin_prefetch(slot_cells(job, slot) + CELL_WORDS - 1, 1);
	}
}

ROW_FN uint32_t
add_by_keys(const KernelJob *job, Sink *sink, size_t nrows)
{
	RowList	 rows;
	uint32_t count = list_rows(sink->active, nrows, nrows, rows);
	uint32_t faults = 0;
	Run		 run = {0};

	for (uint32_t n = 0; n < count + PREFETCH_ROWS && faults == 0; n++)
	{
		uint64_t key[KEY_WORDS];
		uint64_t slot;
		Outputs	 out;

		if (n < count)
			prefetch_row(job, sink, rows[n]);
		if (n < PREFETCH_ROWS)
			continue;
		strip_key(sink, rows[n - PREFETCH_ROWS], key);
		out = strip_inputs(sink, rows[n - PREFETCH_ROWS]);
		slot = key_slot(job, key, &sink->nadded, &faults);
		if (slot != NO_SLOT)
			add_to_slot(job, &run, slot, &out);
	}
	empty_cells(job, run.cells, run.slot);
	return faults;
}

/* Returns the faults, with any of its own. */
static __attribute__((noinline)) uint32_t
sink_flush(const KernelJob *shared_job, Sink *sink, size_t nrows, uint32_t faults)
{
	const KernelJob job = *shared_job;

	if (faults != 0)
		return faults;
	if (!GROUPS_ARE_FEW && (head_words(&job) > 0 || !cache_is_direct(&job)))
		return add_by_keys(&job, sink, nrows);
	for (size_t r = 0; r < nrows; r++)
	{
		Outputs out = strip_inputs(sink, r);
		size_t	place = GROUPS_ARE_FEW	  ? sink->places[r]
						: sink->active[r] ? sink->keys[0][r] & (job.ncached - 1)
										  : job.ncached;

		cache_apply(cache_cells(&job, place), &out);
	}
	return 0;
}

ROW_FN void
sink_report(const KernelJob *job, const Sink *sink, uint32_t faults)
{
	for (uint32_t place = 0; job->empties_cache && place < job->ncached; place++)
		empty_cells(job, cache_cells(job, place),
					cache_is_direct(job) ? place : cache_tags(job)[place] - 1);
	groups_report(job->groups, sink->nadded, faults);
}
