/*
 * strips_cuda.cuh
 *	  How the threads of a GPU go through a table.
 *
 * The kernel is bound by memory bandwidth, and has about 25 instructions a row to
 * spare.  A thread takes a strip of adjacent rows, so that it loads many codes at a
 * time and keeps one mask for all of them.  Columns that the filter does not need
 * are loaded only where a row passed.  Each block takes a range of tiles.
 *
 * Every line here is compiled for every new query, so brevity is speed too.
 */

/*
 * Strips of 16 rows are no faster for Q6, and take a quarter longer to compile.
 * Long row logic hides latency by itself.  The strings of adjacent rows are often
 * adjacent, and then a warp should read them together.
 */
#define STRIP_ROWS (READS_STRINGS ? 1 : ROW_STEPS <= 48 ? 8 : 4)
#define TILE_ROWS (BLOCK_THREADS * STRIP_ROWS)

/* The codes of one strip, kept packed in registers. */
template <typename T, bool is_single = STRIP_ROWS == 1> struct Strip
{
	static const int BYTES = STRIP_ROWS * sizeof(T);
	static const int LOAD_BYTES = BYTES < 16 ? BYTES : 16;
	static const int LOAD_ROWS = LOAD_BYTES / sizeof(T);

	struct alignas(LOAD_BYTES) Part
	{
		uint32_t words[LOAD_BYTES / 4];
	} parts[BYTES / LOAD_BYTES];

	/* Loads the parts that hold any of the "wanted" rows. */
	__device__ __forceinline__ void
	fill(DeviceAddr codes, uint32_t strip, uint32_t wanted)
	{
#pragma unroll
		for (int i = 0; i < BYTES / LOAD_BYTES; i++)
		{
			parts[i] = Part{};
			if (wanted >> i * LOAD_ROWS & (1u << LOAD_ROWS) - 1)
				parts[i] = *ELEMENT(Part, codes + (size_t) strip * BYTES, i);
		}
	}

	__device__ __forceinline__ T
	operator[](int row) const
	{
		const uint32_t *words = parts[row / LOAD_ROWS].words;
		int				byte = row % LOAD_ROWS * sizeof(T);
		T				code = words[byte / 4] >> byte % 4 * 8;

		for (int i = 1; i < sizeof(T) / 4; i++)
			code |= (T) words[byte / 4 + i] << 32 * i;
		return code;
	}
};

template <typename T> struct Strip<T, true>
{
	T code;

	__device__ __forceinline__ void
	fill(DeviceAddr codes, uint32_t row, uint32_t wanted)
	{
		code = wanted != 0 ? *ELEMENT(T, codes, row) : 0;
	}

	__device__ __forceinline__ T
	operator[](int row) const
	{
		return code;
	}
};

/* One bit for each row of the strip that exists and counts.  Its first row exists. */
ROW_FN uint32_t
live_rows(const KernelPiece &piece, uint32_t strip)
{
	uint32_t first = strip * STRIP_ROWS;
	uint32_t rows = (1u << min(piece.nrows - first, STRIP_ROWS)) - 1;

	if (piece.ngaps == 0)
		return rows;

	const KernelGap *gap = ELEMENT(KernelGap, piece.gaps, 0);

	/* Finds the first gap that ends after "first". */
#pragma unroll 1
	for (uint32_t count = piece.ngaps; count > 0; count /= 2)
		gap += gap[(count - 1) / 2].end <= first ? (count + 1) / 2 : 0;
#pragma unroll 1
	for (; gap->begin < first + STRIP_ROWS; gap++)
		rows &= ~((1u << min(gap->end - first, STRIP_ROWS)) -
				  (1u << max(gap->begin, first) - first));
	return rows;
}

#define LOAD_STRIP(column, T, wanted) \
	Strip<T> strip##column; \
	strip##column.fill(columns[column].codes, strip, wanted);
#define LOAD_ALL(column, T) LOAD_STRIP(column, T, ~0u)
#define LOAD_PASSED(column, T) LOAD_STRIP(column, T, active)
#define LOAD_COLUMN(column, T) \
	columns[column] = *ELEMENT(KernelColumn, scan.columns, number * NCOLUMNS + column);
#define PICK_CODE(column, T) row.code##column = strip##column[r];

/* The tiles that a block has yet to take. */
struct Tiles
{
	uint32_t next;
	uint32_t end;
	uint32_t of_piece;
};

ROW_FN Tiles
block_tiles(const KernelScan &scan)
{
	uint32_t of_piece = ((uint32_t) scan.max_rows + TILE_ROWS - 1) / TILE_ROWS;
	uint32_t ntiles = scan.count * of_piece;
	uint32_t of_block = (ntiles + gridDim.x - 1) / gridDim.x;

	return Tiles{of_block * blockIdx.x, min(ntiles, of_block * (blockIdx.x + 1)),
				 of_piece};
}

/* The piece that the next tile is in, and this thread's strip of that. */
ROW_FN size_t
take_tile(const KernelScan &scan, Tiles *tiles, uint32_t *strip)
{
	uint32_t entry = scan.first + tiles->next / tiles->of_piece;

	*strip = tiles->next++ % tiles->of_piece * BLOCK_THREADS + threadIdx.x;
	return scan.selection ? *ELEMENT(uint32_t, scan.selection, entry) : entry;
}

/* Drops from "active" the rows for which "test" is false; "COLUMNS" are all loaded. */
#define KEEP_ROWS(COLUMNS, test) \
	{ \
		uint32_t passed = 0; \
\
		_Pragma("unroll") for (int r = 0; r < STRIP_ROWS; r++) \
		{ \
			COLUMNS(PICK_CODE) \
			if (test(args, columns, &row, active & 1u << r, faults)) \
				passed |= 1u << r; \
		} \
		active &= passed; \
	}
