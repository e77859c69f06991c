/*
 * strips_cpu.h
 *	  What the sinks of a host thread share.
 *
 * A sink gathers a STRIP of rows, with an array for each output, and then takes them in
 * together.  That leaves the row logic in loops without branches, which the compiler
 * vectorizes.  Each sink defines sink_put() for one row of the strip, sink_flush() for
 * its first so many, and SPARSE_SHARE: if fewer rows than one in that many pass the
 * filter, it is quicker to pick those out than to mask the others.
 */

/* A strip should stay in the first level of cache. */
#define STRIP_ROWS \
	(NCOLUMNS + NKEYS + NCELLS <= 8	   ? 1024 \
	 : NCOLUMNS + NKEYS + NCELLS <= 32 ? 512 \
									   : 128)

/* A sum needs no mask, since a row that does not count can add zero. */
#define IS_SUM(kind) \
	((kind) == CELL_SUM || (kind) == CELL_FLOAT_SUM || (kind) == CELL_FLOAT_PAIR)

/* Where a loop is not vectorized, the compiler would branch on a condition. */
#define OR_ZERO(value, counts) \
	_Generic(value, double : (counts) ? (value) : -0.0, default : (value) * (counts))

#define INPUT_TYPE(n) __typeof__(((Outputs *) 0)->input##n)
#define DECLARE_INPUTS(n, kind, name, word, nwords) \
	INPUT_TYPE(n) input##n[STRIP_ROWS]; \
	uint8_t counts##n[STRIP_ROWS];
#define PUT_INPUT(n, kind, name, word, nwords) \
	if (!IS_SUM(kind)) \
		sink->counts##n[r] = active & out->counts##n; \
	if (!HAS_KEYS || nwords > 0) \
		sink->input##n[r] = IS_SUM(kind) \
								? OR_ZERO(out->input##n, active & out->counts##n) \
								: out->input##n;
#define INPUT_COUNTS(n, kind, r) (IS_SUM(kind) || sink->counts##n[r])

/* One byte for each row of a strip, and room to read and write them by the word. */
typedef uint8_t Mask[STRIP_ROWS + 8];

typedef uint16_t RowList[STRIP_ROWS + 1];

/* Lists the rows whose byte is one, of which there are about "expected". */
ROW_FN uint32_t
list_rows(Mask mask, uint32_t nrows, uint32_t expected, RowList rows)
{
	uint32_t count = 0;

	if (expected > nrows / 16)
	{
		for (uint32_t r = 0; r < nrows; count += mask[r++])
			rows[count] = r;
		return count;
	}
	memset(mask + nrows, 0, sizeof(uint64_t));
	for (uint32_t first = 0; first < nrows; first += 8)
	{
		uint64_t word;

		for (memcpy(&word, mask + first, sizeof(word)); word != 0; word &= word - 1)
			rows[count++] = first + lowest_one(word) / 8;
	}
	return count;
}
