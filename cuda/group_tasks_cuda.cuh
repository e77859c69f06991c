/*
 * group_tasks_cuda.cuh
 *	  The kernel that runs a GroupTask on a GPU.
 */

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
