/*
 * kernel.h
 *	  The entry of a generated kernel.
 *
 * A kernel is a sink, which defines a thread's Sink, sink_begin(), sink_row() and
 * sink_end(); the joins, if any; and a source, which defines scan().
 * All follow the generated row logic; codegen.c lists what that defines.  A GPU adds
 * BLOCK_THREADS.
 */

ROW_FN void scan(const KernelJob *job, const Args *args);

#define KIND_BIT(n, kind, name, word, nwords) | 1 << kind

/*
 * Returns its argument, in a way that spares the compiler the kinds which no cell
 * has.
 */
ROW_FN CellKind
used_kind(int kind)
{
	int used = CELL_SUM;

	for (int other = 0; other < CELL_NKINDS; other++)
		used = (0 CELLS(KIND_BIT)) >> other & 1 && kind == other ? other : used;
	return (CellKind) used;
}

/* Only a table of groups can be. */
#if !HAS_KEYS || MAKES_SIDE || MAKES_RANKS
#define sink_is_full(job) false
#endif

#ifdef __CUDACC_RTC__

/* How the threads share out a table of groups. */
#define FIRST_SLOT (blockIdx.x * BLOCK_THREADS + threadIdx.x)
#define END_SLOT job->source.nslots
#define SLOT_STEP (gridDim.x * BLOCK_THREADS)

extern "C" __global__ void
__launch_bounds__(BLOCK_THREADS) run_kernel(const KernelJob job, const Args args)
{
	scan(&job, &args);
}

#else

#define FIRST_SLOT job->first_row
#define END_SLOT job->end_row
#define SLOT_STEP 1

void
run_kernel(const KernelJob *job, const Args *args)
{
	scan(job, args);
}

#endif
