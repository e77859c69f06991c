/*
 * scan_groups.h
 *	  The source of a pipeline that reads a table of groups, on either device.
 *
 * Its columns are the table's keys and then its cells, as codes of 16 bytes with one
 * base.  The compiler sees through that, and computes only the bits that are used.
 */

#define LOAD_FIELD(column, T) \
	columns[column].base = wide_from(-VALUE_MAX); \
	row.code##column = field_code(layout, head, column);

ROW_FN uint128_t
field_code(const GroupLayout *layout, const uint64_t *head, int field)
{
	int128_t value;

	if (field >= SOURCE_KEYS)
	{
		Cell cell = cell_get(layout->cells[field - SOURCE_KEYS],
							 head + layout_head_words(layout, false));

		value = wide_value(cell.value);
		if (too_many_digits(value) || cell.carry != -(int64_t) (value < 0))
			return CODE_UNFIT(uint128_t);
	}
	else if (!key_get(layout, head, field, &value))
		return CODE_NULL(uint128_t);
	return (uint128_t) value + VALUE_MAX;
}

ROW_FN void
scan(const KernelJob *job, const Args *args)
{
	const GroupLayout *layout = &groups_header(job->source)->layout;
	Sink			   sink = sink_begin(job);
	uint32_t		   faults = 0;

	for (uint64_t slot = FIRST_SLOT; slot < job->source.nslots; slot += SLOT_STEP)
	{
		const uint64_t *head = ELEMENT(uint64_t, job->source.entries,
									   slot * layout_entry_words(layout, false));
		KernelColumn	columns[NCOLUMNS + 1];
		Row				row;
		Outputs			out;
		bool			passed;

		FILTER_COLUMNS(LOAD_FIELD)
		LATE_COLUMNS(LOAD_FIELD)
		passed = row_filter(args, columns, &row, true, &faults);
		out = row_outputs(args, columns, &row, passed, &faults);
		sink_row(job, args, &sink, &out, passed, &faults);
	}
	sink_end(job, &sink, faults);
}
