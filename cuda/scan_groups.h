/*
 * scan_groups.h
 *	  The source of a pipeline that reads a table of groups or a side, on either device.
 *
 * The columns of groups are their keys and then their cells, as codes of 16 bytes with
 * one base.  The compiler sees through that, and computes only the bits that are used.
 * A side has no columns: its rows are matches, whose fields the row logic reads.
 */

#define LOAD_GROUP_CODE(column, T) \
	columns[column].base = wide_from(-VALUE_MAX); \
	row->code##column = group_code(layout, head, column);

ROW_FN uint128_t
group_code(const GroupLayout *layout, const uint64_t *head, int column)
{
	int128_t value;

	if (column >= SOURCE_KEYS)
	{
		Cell cell = cell_get(layout->cells[column - SOURCE_KEYS],
							 head + layout_head_words(layout, false));

		value = wide_value(cell.value);
		if (too_many_digits(value) || cell.carry != -(int64_t) (value < 0))
			return CODE_UNFIT(uint128_t);
	}
	else if (!key_get(layout, head, column, &value))
		return CODE_NULL(uint128_t);
	return (uint128_t) value + VALUE_MAX;
}

ROW_FN void
read_row(const KernelJob *job, uint64_t slot, KernelColumn *columns, Row *row)
{
#if READS_SIDE
	row->matches[0] = (uint32_t) slot + 1;
#else
	const GroupLayout *layout = &groups_header(job->source)->layout;
	const uint64_t	  *head = ELEMENT(uint64_t, job->source.entries,
									  slot * layout_entry_words(layout, false));

	FILTER_COLUMNS(LOAD_GROUP_CODE)
	LATE_COLUMNS(LOAD_GROUP_CODE)
#endif
}

#if NJOINS > 0 && defined(__CUDACC_RTC__)

/* See join_cuda.cuh. */
struct Feed
{
	uint64_t slot;
};

ROW_FN Feed
feed_begin(const KernelJob *job)
{
	return Feed{FIRST_SLOT};
}

ROW_FN bool
feed_next(const KernelJob *job, const Args *args, Feed *feed, uint64_t *position,
		  uint32_t *faults)
{
	KernelColumn columns[NCOLUMNS + 1];
	Row			 row;

	if (feed->slot - LANE >= job->source.nslots)
		return false;
	*position = NO_POSITION;
	if (feed->slot < job->source.nslots)
	{
		read_row(job, feed->slot, columns, &row);
		if (row_filter(args, columns, &row, true, faults))
			*position = feed->slot;
	}
	feed->slot += SLOT_STEP;
	return true;
}

#else

ROW_FN void
scan(const KernelJob *job, const Args *args)
{
	Sink sink;
	Progress progress = {0};

	sink_begin(job, &sink);
	for (uint64_t slot = FIRST_SLOT; slot < END_SLOT; slot += SLOT_STEP)
	{
		KernelColumn columns[NCOLUMNS + 1];
		Row row;

		read_row(job, slot, columns, &row);
		take_row(job, args, columns, &row, &sink, &progress);
	}
	sink_end(job, &sink, end_progress(job, &progress));
}

#endif
