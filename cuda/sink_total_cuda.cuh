/*
 * sink_total_cuda.cuh
 *	  How the accumulators of a GPU's threads become one result for each block.
 */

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
	sink_export(sink, cells);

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
