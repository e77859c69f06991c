/*
 * group_tasks_cuda.cuh
 *	  The kernel that runs a GroupTask on a GPU.
 *
 * Each thread takes every n-th slot, and those of a warp stay together wherever they
 * call word_add_together().
 */

ROW_FN void
run_group_task(const GroupTask *task, uint64_t thread, uint64_t nthreads,
			   uint32_t *bins)
{
	int		 entry_words = source_entry_words(task);
	uint32_t nadded = 0;

	if (task->kind == TASK_COMPACT)
	{
		for (uint64_t base = 0; base < task->from.nslots;
			 base += COMPACT_STRIP * nthreads)
		{
			uint32_t wanted = wanted_slots(task, entry_words, base + thread, nthreads);

			copy_slots(task, entry_words, base + thread, nthreads, wanted,
					   word_add_together(&groups_header(task->to)->report.count,
										 count_ones(wanted)));
		}
		return;
	}
	for (uint64_t slot = thread; slot < task->from.nslots; slot += nthreads)
	{
		uint32_t bin;

		if (task->kind == TASK_MERGE)
			merge_slot(task, slot, &nadded);
		else if ((bin = slot_bin(task, slot)) < HISTOGRAM_BINS)
			half_add(&bins[bin], 1u);
	}
	if (task->kind == TASK_MERGE)
		word_add_together(&groups_header(task->to)->report.count, nadded);
}

extern "C" __global__ void
__launch_bounds__(BLOCK_THREADS) run_kernel(const GroupTask task)
{
	__shared__ uint32_t bins[HISTOGRAM_BINS];
	uint32_t			nbins = task.kind == TASK_HISTOGRAM ? HISTOGRAM_BINS : 0;

	for (uint32_t bin = threadIdx.x; bin < nbins; bin += BLOCK_THREADS)
		bins[bin] = 0;
	__syncthreads();
	run_group_task(&task, blockIdx.x * BLOCK_THREADS + threadIdx.x,
				   gridDim.x * BLOCK_THREADS, bins);
	__syncthreads();
	for (uint32_t bin = threadIdx.x; bin < nbins; bin += BLOCK_THREADS)
	{
		if (bins[bin] != 0)
			atomicAdd(ELEMENT(uint32_t, task.bins, bin), bins[bin]);
	}
}
