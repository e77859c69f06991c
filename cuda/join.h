/*
 * join.h
 *	  A row's way from its source, through the joins if any, to the sink.
 *
 * The joins are nested loops over the matches of each, which the compiler reduces to
 * tests where a side has no runs.  A row has only the numbers of its matches; the row
 * logic reads their fields when it needs them.
 *
 * Sums have room for MAX_GROUPED_ROWS, and a kernel cannot be cancelled.  So the steps
 * through runs are counted, and a launch that takes too many faults.  One step of each
 * run is free, since it makes no more rows than there were.
 */

/* What a thread has to report. */
typedef struct Progress
{
	uint32_t faults;
	uint32_t nsteps;
} Progress;

#if NJOINS == 0

ROW_FN void
take_row(const KernelJob *job, const Args *args, const KernelColumn *columns, Row *row,
		 Sink *sink, Progress *progress)
{
	bool	passed = row_filter(args, columns, row, true, &progress->faults);
	Outputs out = row_outputs(args, columns, row, passed, &progress->faults);

	sink_row(job, args, sink, &out, passed, &progress->faults);
}

#define end_progress(job, progress) ((progress)->faults)

#else

/* A thread adds this many at once to the launch's count. */
#define STEP_BATCH 1024

/* Leaves room for the source's own rows, and for the steps that are not yet added. */
#define MAX_STEPS (MAX_GROUPED_ROWS / 4 * 3)

/* On a GPU, so many take one thread some seconds. */
#ifdef __CUDACC_RTC__
#define MAX_THREAD_STEPS (1u << 23)
#else
#define MAX_THREAD_STEPS MAX_STEPS
#endif

#define NO_POSITION (~0ULL)

#define ROW_PARAMETERS const Args *args, const KernelColumn *columns, Row *row

ROW_FN uint64_t *
launch_steps(const KernelJob *job)
{
	return &ELEMENT(KernelExpansion, job->expansion, 0)->nsteps;
}

/* False if there have been too many. */
ROW_FN bool
take_step(const KernelJob *job, Progress *progress)
{
	if (++progress->nsteps % STEP_BATCH == 0 &&
		(word_add(launch_steps(job), STEP_BATCH) > MAX_STEPS ||
		 progress->nsteps > MAX_THREAD_STEPS))
		progress->faults |= FAULT_EXPLODES;
	return !(progress->faults & FAULT_EXPLODES);
}

/* Returns the faults.  All threads of a warp must call this together. */
ROW_FN uint32_t
end_progress(const KernelJob *job, const Progress *progress)
{
	if (job->expansion != 0)
		word_add_together(launch_steps(job), progress->nsteps % STEP_BATCH);
	return progress->faults;
}

/* One row's way through one join. */
typedef struct Cursor
{
	Matches left;
	bool	has_matched;
	bool	is_done;
} Cursor;

ROW_FN Cursor
cursor_of_run(Matches run)
{
	Cursor cursor = {run, false, false};

	return cursor;
}

/* Says whether the join yields a row, after a search for a match that passes. */
ROW_FN bool
cursor_yields(Cursor *cursor, MatchKind kind, bool is_last, bool matched,
			  uint32_t *match)
{
	cursor->is_done = is_last || !matched || kind == MATCH_ANY || kind == MATCH_NONE;
	if (kind == MATCH_EACH || kind == MATCH_ANY)
		return matched;
	*match = matched ? *match : NO_MATCH;
	return !cursor->has_matched || (matched && kind == MATCH_EACH_OR_NULL);
}

/* With a GPU's warp sharing out the matches of a join, a thread has one at a time. */
#ifdef __CUDACC_RTC__
#define IS_SPREAD(spreads) (spreads)
#else
#define IS_SPREAD(spreads) false
#endif

/*
 * For the thread that has that match of the run.  In an outer join, the first thread also
 * finds out whether none passes, for which it goes on until one does.
 */
ROW_FN Cursor
cursor_of_share(MatchKind kind, Matches run, uint32_t number)
{
	Cursor cursor = {{run.first + number, 1}, number > 0, false};

	if (kind == MATCH_EACH_OR_NULL && number == 0)
		cursor.left = run;
	return cursor;
}

#define DEFINE_JOIN(n, side, form, kind, spreads) \
	ROW_FN bool screen##n(ROW_PARAMETERS, bool active, uint32_t *faults) \
	{ \
		uint64_t key; \
\
		return (join_key##n(args, columns, row, active, faults, &key) & active) && \
			   side_may_have(&args->sides[side], form, key); \
	} \
	ROW_FN Matches find##n(ROW_PARAMETERS, uint32_t *faults) \
	{ \
		uint64_t key; \
		Matches	 none = {NO_MATCH, 0}; \
\
		return join_key##n(args, columns, row, true, faults, &key) \
				   ? side_find(&args->sides[side], form, key) \
				   : none; \
	} \
	ROW_FN bool advance##n(const KernelJob *job, ROW_PARAMETERS, Cursor *cursor, \
						   Progress *progress) \
	{ \
		bool loops = (form) &SIDE_HAS_RUNS && \
					 (!IS_SPREAD(spreads) || kind == MATCH_EACH_OR_NULL); \
		uint32_t first = cursor->left.first; \
		bool	 matched = false; \
\
		while (!matched && cursor->left.count > 0 && \
			   (!loops || cursor->left.count == 1 || take_step(job, progress))) \
		{ \
			row->matches[side] = cursor->left.first++; \
			cursor->left.count = loops ? cursor->left.count - 1 : 0; \
			matched = join_condition##n(args, columns, row, true, &progress->faults); \
		} \
		cursor->has_matched |= matched; \
		matched = matched && (!IS_SPREAD(spreads) || row->matches[side] == first); \
		return cursor_yields(cursor, kind, !loops || IS_SPREAD(spreads), matched, \
							 &row->matches[side]); \
	}

JOINS(DEFINE_JOIN)

#define FOR_EACH_MATCH(n, side, form, kind, spreads) \
	for (Cursor cursor##n = IS_SPREAD(spreads) \
								? given[n] \
								: cursor_of_run(find##n(args, columns, row, faults)); \
		 !cursor##n.is_done && \
		 advance##n(job, args, columns, row, &cursor##n, progress);) \
		if (join_filter##n(args, columns, row, true, faults))

/* For a row that has passed the filter.  "given" has its share of each spread join. */
ROW_FN void
join_row(const KernelJob *job, ROW_PARAMETERS, const Cursor *given, Sink *sink,
		 Progress *progress)
{
	uint32_t *faults = &progress->faults;

	JOINS(FOR_EACH_MATCH)
	{
		Outputs out = row_outputs(args, columns, row, true, faults);

		sink_row(job, args, sink, &out, true, faults);
	}
}

#ifndef __CUDACC_RTC__

#define AND_SCREEN(n, NEW_COLUMNS, COLUMNS) \
	&&screen##n(args, columns, row, true, &progress->faults)

ROW_FN void
take_row(const KernelJob *job, ROW_PARAMETERS, Sink *sink, Progress *progress)
{
	if (row_filter(args, columns, row, true, &progress->faults) SCREENS(AND_SCREEN))
		join_row(job, args, columns, row, NULL, sink, progress);
}

#endif
#endif /* NJOINS > 0 */
