/*
 * scan_cpu.h
 *	  Skeleton of the scan-filter-aggregate kernel for a host thread.
 *
 * It follows generated row logic; codegen.c lists what that defines.  The row
 * loop has no branch, so that the compiler can vectorize it.
 */

#define LOAD_CODE(column, T) row.code##column = ((const T *) columns[column].codes)[i];

static const CellKind cell_kinds[] = {CELL_KINDS};

static void
scan_rows(const Args *args, const KernelColumn *columns, size_t begin, size_t end,
		  KernelResult *result)
{
	State	 state = state_empty();
	uint32_t faults = 0;
	Cell	 cells[NCELLS];

	for (size_t i = begin; i < end; i++)
	{
		Row	 row;
		bool passed;

		FILTER_COLUMNS(LOAD_CODE)
		LATE_COLUMNS(LOAD_CODE)
		passed = row_filter(args, columns, &row, true, &faults);
		row_accumulate(args, columns, &row, passed, &state, &faults);
	}

	state_export(&state, cells);
	for (int c = 0; c < NCELLS; c++)
		result->cells[c] = cell_merge(cell_kinds[c], result->cells[c], cells[c]);
	result->faults |= faults;
}

/* The first row from "row" on whose live bit is "wanted", or the piece's end. */
static size_t
find_row(const KernelPiece *piece, size_t row, bool wanted)
{
	const uint64_t *live = (const uint64_t *) piece->live;

	if (live == NULL)
		return wanted ? row : piece->nrows;
	for (; row < piece->nrows; row = (row | 63) + 1)
	{
		uint64_t word = (wanted ? live[row / 64] : ~live[row / 64]) >> row % 64;

		if (word != 0)
			return row + __builtin_ctzll(word);
	}
	return piece->nrows;
}

void
scan_aggregate(const KernelScan *scan, const Args *args, KernelResult *result)
{
	const uint32_t *selection = (const uint32_t *) scan->selection;

	result->faults = 0;
	for (int c = 0; c < NCELLS; c++)
		result->cells[c] = cell_empty(cell_kinds[c]);

	for (uint32_t entry = scan->first; entry < scan->first + scan->count; entry++)
	{
		size_t				number = selection ? selection[entry] : entry;
		const KernelPiece  *piece = (const KernelPiece *) scan->pieces + number;
		const KernelColumn *columns =
			(const KernelColumn *) scan->columns + number * NCOLUMNS;
		size_t begin = find_row(piece, 0, true);

		while (begin < piece->nrows)
		{
			size_t end = find_row(piece, begin, false);

			scan_rows(args, columns, begin, end, result);
			begin = find_row(piece, end, true);
		}
	}
}
