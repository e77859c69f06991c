/*
 * scan_cuda.cuh
 *	  Skeleton of the scan-filter-aggregate kernel for a GPU.
 *
 * It follows generated row logic; codegen.c lists what that defines.  The
 * device adds BLOCK_THREADS.
 *
 * The kernel is bound by memory bandwidth.  A thread loads a quad of adjacent
 * rows with each instruction and issues the loads of several quads before it
 * uses any.  Columns that the filter does not need are loaded only for quads
 * in which a row passed.  Blocks take tiles of rows in turn, and the last one
 * to finish merges the cells of all.
 */

/* Long row logic hides latency by itself, and is slow to compile 16 times. */
#define QUADS_IN_FLIGHT (ROW_STEPS <= 40 ? 4 : ROW_STEPS <= 80 ? 2 : 1)
#define TILE_QUADS (BLOCK_THREADS * QUADS_IN_FLIGHT)
#define TILE_ROWS (TILE_QUADS * KERNEL_QUAD_ROWS)
#define WARP_THREADS 32
#define WHOLE_WARP 0xffffffffu

static __constant__ CellKind cell_kinds[] = {CELL_KINDS};

template <typename T> struct alignas(sizeof(T) > 4 ? 16 : 4 * sizeof(T)) Quad
{
	T codes[KERNEL_QUAD_ROWS];
};

template <typename T>
ROW_FN T
load(DeviceAddr array, size_t index)
{
	return ((const T *) array)[index];
}

/* One bit for each row of the quad that exists and counts. */
ROW_FN uint32_t
live_rows(const KernelPiece &piece, uint32_t quad)
{
	int32_t	 nrows = (int32_t) piece.nrows - (int32_t) quad * KERNEL_QUAD_ROWS;
	uint32_t rows = (1u << max(0, min(nrows, KERNEL_QUAD_ROWS))) - 1;

	if (piece.live != 0 && rows != 0)
		rows &= load<uint8_t>(piece.live, quad / 2) >> quad % 2 * KERNEL_QUAD_ROWS;
	return rows;
}

#define DECLARE_QUADS(column, T) Quad<T> quads##column[QUADS_IN_FLIGHT] = {};
#define LOAD_QUAD(column, T) \
	quads##column[q] = load<Quad<T>>(columns[column].codes, first + q * BLOCK_THREADS);
#define PICK_CODE(column, T) row.code##column = quads##column[q].codes[r];

/* Scans this thread's quads of one tile, of which "first" is the first. */
ROW_FN void
scan_tile(const Args &args, const KernelPiece &piece, const KernelColumn *columns,
		  uint32_t first, State *state, uint32_t *faults)
{
	uint32_t active[QUADS_IN_FLIGHT];

	FILTER_COLUMNS(DECLARE_QUADS)
	LATE_COLUMNS(DECLARE_QUADS)

#pragma unroll
	for (int q = 0; q < QUADS_IN_FLIGHT; q++)
	{
		active[q] = live_rows(piece, first + q * BLOCK_THREADS);
		if (active[q] != 0)
		{
			FILTER_COLUMNS(LOAD_QUAD)
		}
	}

#pragma unroll
	for (int q = 0; q < QUADS_IN_FLIGHT; q++)
	{
		uint32_t passed = 0;

#pragma unroll
		for (int r = 0; r < KERNEL_QUAD_ROWS; r++)
		{
			Row row;

			FILTER_COLUMNS(PICK_CODE)
			if (row_filter(&args, columns, &row, active[q] >> r & 1, faults))
				passed |= 1u << r;
		}
		active[q] &= passed;
		if (active[q] != 0)
		{
			LATE_COLUMNS(LOAD_QUAD)
		}
	}

#pragma unroll
	for (int q = 0; q < QUADS_IN_FLIGHT; q++)
	{
#pragma unroll
		for (int r = 0; r < KERNEL_QUAD_ROWS; r++)
		{
			Row row;

			FILTER_COLUMNS(PICK_CODE)
			LATE_COLUMNS(PICK_CODE)
			row_accumulate(&args, columns, &row, active[q] >> r & 1, state, faults);
		}
	}
}

/* All threads of a warp must call this.  Its first thread gets the result. */
static __device__ __noinline__ Cell
warp_merge(CellKind kind, Cell cell)
{
#pragma unroll 1
	for (int distance = WARP_THREADS / 2; distance > 0; distance /= 2)
	{
		Cell other;

		other.value.low = __shfl_down_sync(WHOLE_WARP, cell.value.low, distance);
		other.value.high = __shfl_down_sync(WHOLE_WARP, cell.value.high, distance);
		other.carry = __shfl_down_sync(WHOLE_WARP, cell.carry, distance);
		cell = cell_merge(kind, cell, other);
	}
	return cell;
}

/*
 * All threads of the block must call this.  Thread 0 gets the result, and it
 * may be called again at once.
 */
static __device__ __noinline__ Cell
block_merge(CellKind kind, Cell cell)
{
	__shared__ Cell of_warps[BLOCK_THREADS / WARP_THREADS];

	cell = warp_merge(kind, cell);
	if (threadIdx.x % WARP_THREADS == 0)
		of_warps[threadIdx.x / WARP_THREADS] = cell;
	__syncthreads();
	cell = threadIdx.x < BLOCK_THREADS / WARP_THREADS ? of_warps[threadIdx.x]
													  : cell_empty(kind);
	__syncthreads();
	return threadIdx.x < WARP_THREADS ? warp_merge(kind, cell) : cell;
}

/*
 * Leaves the block's cells and faults in the scratch memory.  All threads of
 * the block must call this, and all learn whether it was the last to do so.
 */
ROW_FN bool
publish_block(const State *state, uint32_t faults, KernelScratch *scratch)
{
	Cell cells[NCELLS];
	bool last = false;

	state_export(state, cells);
#pragma unroll 1
	for (int c = 0; c < NCELLS; c++)
	{
		Cell cell = block_merge(cell_kinds[c], cells[c]);

		if (threadIdx.x == 0)
			scratch->cells[c * gridDim.x + blockIdx.x] = cell;
	}
	if (faults != 0)
		atomicOr(&scratch->faults, faults);

	/* The fences order every block's writes before the last block's reads. */
	__syncthreads();
	if (threadIdx.x == 0)
	{
		__threadfence();
		last = atomicInc(&scratch->blocks_done, gridDim.x - 1) == gridDim.x - 1;
		__threadfence();
	}
	return __syncthreads_or(last);
}

/* All threads of the last block must call this. */
ROW_FN void
merge_blocks(KernelScratch *scratch, KernelResult *result)
{
#pragma unroll 1
	for (int c = 0; c < NCELLS; c++)
	{
		Cell cell = cell_empty(cell_kinds[c]);

#pragma unroll 1
		for (uint32_t block = threadIdx.x; block < gridDim.x; block += BLOCK_THREADS)
			cell = cell_merge(cell_kinds[c], cell, scratch->cells[c * gridDim.x + block]);
		cell = block_merge(cell_kinds[c], cell);
		if (threadIdx.x == 0)
			result->cells[c] = cell;
	}
	if (threadIdx.x == 0)
		result->faults = atomicExch(&scratch->faults, 0);
}

#define LOAD_COLUMN(column, T) \
	columns[column] = load<KernelColumn>(scan.columns, number * NCOLUMNS + column);

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
	scan_aggregate(const KernelScan scan, const Args args, KernelScratch *scratch,
				   KernelResult *result)
{
	uint32_t piece_tiles = ((uint32_t) scan.max_rows + TILE_ROWS - 1) / TILE_ROWS;
	State	 state = state_empty();
	uint32_t faults = 0;

#pragma unroll 1
	for (uint32_t tile = blockIdx.x; tile < scan.count * piece_tiles; tile += gridDim.x)
	{
		uint32_t	 entry = scan.first + tile / piece_tiles;
		size_t		 number = scan.selection ? load<uint32_t>(scan.selection, entry) : entry;
		KernelPiece	 piece = load<KernelPiece>(scan.pieces, number);
		uint32_t	 first = tile % piece_tiles * TILE_QUADS + threadIdx.x;
		KernelColumn columns[NCOLUMNS + 1];

		FILTER_COLUMNS(LOAD_COLUMN)
		LATE_COLUMNS(LOAD_COLUMN)
		if (first * KERNEL_QUAD_ROWS < piece.nrows)
			scan_tile(args, piece, columns, first, &state, &faults);
	}

	if (publish_block(&state, faults, scratch))
		merge_blocks(scratch, result);
}
