/*
 * sink_total_cuda.cuh
 *	  The sink of a pipeline without keys, for a GPU: one result for each block.
 */

#define DECLARE_STATE(n, kind, name, word, nwords) name##_state a##n;
#define EMPTY_STATE(n, kind, name, word, nwords) sink->a##n = name##_empty();
#define STEP_STATE(n, kind, name, word, nwords) \
	sink->a##n = name##_step(sink->a##n, out->input##n, active & out->counts##n);
#define EXPORT_STATE(n, kind, name, word, nwords) cells[n] = name##_cell(sink->a##n);
#define LIST_KIND(n, kind, name, word, nwords) kind,

ROW_CONSTANT CellKind cell_kinds[] = {CELLS(LIST_KIND)};

struct Sink
{
	CELLS(DECLARE_STATE)
};

ROW_FN void
sink_begin(const KernelJob *job, Sink *sink)
{
	CELLS(EMPTY_STATE);
}

ROW_FN void
sink_row(const KernelJob *job, const Args *args, Sink *sink, const Outputs *out,
		 bool active, uint32_t *faults)
{
	CELLS(STEP_STATE);
}

/*
 * Merges the threads' states, and writes the block's KernelResult in whole lines,
 * since it goes over the bus.  All threads of the block must call this, once.
 */
ROW_FN void
sink_end(const KernelJob *job, const Sink *sink, uint32_t faults)
{
	__shared__ uint64_t words[KERNEL_RESULT_WORDS(NCELLS)];
	__shared__ Cell		of_threads[BLOCK_THREADS];
	KernelResult	   *result = (KernelResult *) words;
	uint64_t		   *results = (uint64_t *) job->results;
	Cell				cells[NCELLS];

	if (threadIdx.x == 0)
		result->faults = 0;
	CELLS(EXPORT_STATE)

#pragma unroll 1
	for (int c = 0; c < NCELLS; c++)
	{
		Cell &mine = of_threads[threadIdx.x];

		mine = cells[c];
		__syncthreads();
#pragma unroll 1
		for (int half = BLOCK_THREADS / 2; half > 0; half /= 2)
		{
			if (threadIdx.x < half)
				mine = cell_merge(used_kind(cell_kinds[c]), mine,
								  of_threads[threadIdx.x + half]);
			__syncthreads();
		}
		if (threadIdx.x == 0)
			result->cells[c] = mine;
	}
	if (faults != 0)
		atomicOr((uint32_t *) &result->faults, faults);
	__syncthreads();

#pragma unroll 1
	for (int i = threadIdx.x; i < KERNEL_RESULT_WORDS(NCELLS); i += BLOCK_THREADS)
		results[blockIdx.x * KERNEL_RESULT_WORDS(NCELLS) + i] = words[i];
}
