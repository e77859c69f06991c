/*
 * sink_total_cpu.h
 *	  The sink of a pipeline without keys, for a host thread.
 */

#define SPARSE_SHARE 16

/* The compiler may not reorder a sum of floats, so that has several to begin with. */
#define NWAYS(kind) ((kind) == CELL_FLOAT_SUM || (kind) == CELL_FLOAT_PAIR ? 16 : 1)

#define DECLARE_STATES(n, kind, name, word, nwords) name##_state a##n[NWAYS(kind)];

#define EMPTY_STATES(n, kind, name, word, nwords) \
	for (int way = 0; way < NWAYS(kind); way++) \
		sink->a##n[way] = name##_empty();

#define STEP_STATE(n, kind, name, way, r) \
	sink->a##n[way] = \
		name##_step(sink->a##n[way], sink->input##n[r], INPUT_COUNTS(n, kind, r))

#define STEP_STATES(n, kind, name, word, nwords) \
	for (size_t r = 0; r + NWAYS(kind) <= nrows; r += NWAYS(kind)) \
	{ \
		for (size_t way = 0; way < NWAYS(kind); way++) \
			STEP_STATE(n, kind, name, way, r + way); \
	} \
	for (size_t r = nrows - nrows % NWAYS(kind); r < nrows; r++) \
		STEP_STATE(n, kind, name, 0, r);

#define MERGE_STATES(n, kind, name, word, nwords) \
	for (int way = 0; way < NWAYS(kind); way++) \
		result->cells[n] = \
			cell_merge(kind, result->cells[n], name##_cell(sink->a##n[way]));

typedef struct Sink
{
	uint32_t nrows;
	CELLS(DECLARE_STATES)
	CELLS(DECLARE_INPUTS)
} Sink;

ROW_FN void
sink_begin(const KernelJob *job, Sink *sink)
{
	sink->nrows = 0;
	CELLS(EMPTY_STATES);
}

ROW_FN void
sink_put(const KernelJob *job, const Args *args, Sink *sink, size_t r,
		 const Outputs *out, bool active)
{
	CELLS(PUT_INPUT);
}

/* Returns the faults, with any of its own. */
static __attribute__((noinline)) uint32_t
sink_flush(const KernelJob *job, Sink *sink, size_t nrows, uint32_t faults)
{
	CELLS(STEP_STATES)
	return faults;
}

ROW_FN void
sink_report(const KernelJob *job, const Sink *sink, uint32_t faults)
{
	KernelResult *result = (KernelResult *) job->results;

	CELLS(MERGE_STATES)
	result->faults |= faults;
}
