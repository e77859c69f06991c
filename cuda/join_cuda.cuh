/*
 * join_cuda.cuh
 *	  The loop of a pipeline with joins, for a GPU.
 *
 * The source defines a Feed, whose feed_next() gives each thread of a warp the position
 * of a row that has passed the filter, or NO_POSITION; and read_row() for a position.
 *
 * Where one row has many more matches than its neighbours, a loop in each thread leaves
 * the others idle.  The joins that SPREAD are therefore expanded by the warp together.
 * A row yields every combination of their matches.  A prefix sum numbers those of all
 * the warp's rows, and each thread finds the row of its number by a search.  A row with
 * too many even for a warp is deferred to a second launch, in which all warps share it.
 */

static_assert(MAX_STEPS <= ~0u, "a row's combinations are numbered in 32 bits");

#define OR_SPREADS(n, side, form, kind, spreads) || spreads
#define ANY_SPREADS (false JOINS(OR_SPREADS))

#define FIND_RUN(n, side, form, kind, spreads) \
	if (spreads && count > 0) \
	{ \
		runs[n] = find##n(args, columns, &row, &progress->faults); \
		count = \
			min(count * max(runs[n].count, (uint32_t) (kind == MATCH_EACH_OR_NULL)), \
				MAX_GROUPED_ROWS); \
	}

/* A combination's number has a digit for each join. */
#define PICK_MATCH(n, side, form, kind, spreads) \
	if (spreads) \
	{ \
		Matches	 run = {__shfl_sync(~0u, runs[n].first, owner), \
						__shfl_sync(~0u, runs[n].count, owner)}; \
		uint32_t length = max(run.count, 1u); \
\
		given[n] = cursor_of_share(kind, run, digits % length); \
		digits /= length; \
	}

/* Returns how many combinations the row has for this launch. */
ROW_FN uint64_t
find_runs(const KernelJob *job, const Args *args, uint64_t position, Matches *runs,
		  Progress *progress)
{
	KernelExpansion *expansion = ELEMENT(KernelExpansion, job->expansion, 0);
	KernelColumn	 columns[NCOLUMNS + 1];
	Row				 row;
	uint64_t		 count = 1;

	if (position == NO_POSITION)
		return 0;
	read_row(job, position, columns, &row);
	JOINS(FIND_RUN)
	if (count > MAX_STEPS)
	{
		progress->faults |= FAULT_EXPLODES;
		return 0;
	}
	if (count <= job->max_matches || job->takes_deferred)
		return count;

	uint64_t place = word_add(&expansion->ndeferred, 1);

	if (place >= MAX_DEFERRED_ROWS)
		return count;
	expansion->deferred[place] = position;
	return 0;
}

/* All threads of the warp must call this together. */
ROW_FN void
spread_rows(const KernelJob *job, const Args *args, uint64_t position, Sink *sink,
			Progress *progress)
{
	Matches	 runs[NJOINS] = {};
	uint64_t count = find_runs(job, args, position, runs, progress);
	uint64_t up_to_mine = sum_up_to_lane(count);
	uint64_t total = __shfl_sync(~0u, up_to_mine, WARP_THREADS - 1);
	uint32_t step = job->takes_deferred ? SLOT_STEP : WARP_THREADS;

#pragma unroll 1
	for (uint64_t n = job->takes_deferred ? FIRST_SLOT : LANE;
		 n - LANE < total && !__any_sync(~0u, progress->faults & FAULT_EXPLODES);
		 n += step)
	{
		uint32_t owner = first_lane_above(up_to_mine, n);
		uint32_t digits = n - __shfl_sync(~0u, (uint32_t) (up_to_mine - count), owner);
		uint64_t source = __shfl_sync(~0u, position, owner);
		KernelColumn columns[NCOLUMNS + 1];
		Row			 row;
		Cursor		 given[NJOINS];

		JOINS(PICK_MATCH)
		if (n < total && take_step(job, progress))
		{
			read_row(job, source, columns, &row);
			join_row(job, args, columns, &row, given, sink, progress);
		}
	}
}

/* As feed_next().  Every warp gets all the rows. */
ROW_FN bool
next_deferred(const KernelJob *job, uint32_t *next, uint64_t *position)
{
	const KernelExpansion *expansion = ELEMENT(KernelExpansion, job->expansion, 0);
	uint32_t count = min(expansion->ndeferred, (uint64_t) MAX_DEFERRED_ROWS);

	*position = *next + LANE < count ? expansion->deferred[*next + LANE] : NO_POSITION;
	*next += WARP_THREADS;
	return *next - WARP_THREADS < count;
}

ROW_FN void
scan(const KernelJob *job, const Args *args)
{
	Sink	 sink;
	Feed	 feed = feed_begin(job);
	Progress progress = {0};
	uint32_t ndeferred = 0;
	uint64_t position;

	sink_begin(job, &sink);
#pragma unroll 1
	while (ANY_SPREADS && job->takes_deferred
			   ? next_deferred(job, &ndeferred, &position)
			   : feed_next(job, args, &feed, &position, &progress.faults))
	{
		KernelColumn columns[NCOLUMNS + 1];
		Row			 row;

		if (ANY_SPREADS)
			spread_rows(job, args, position, &sink, &progress);
		else if (position != NO_POSITION)
		{
			read_row(job, position, columns, &row);
			join_row(job, args, columns, &row, nullptr, &sink, &progress);
		}
		__syncwarp();
	}
	sink_end(job, &sink, end_progress(job, &progress));
}
