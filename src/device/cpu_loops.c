/*
 * cpu_loops.c
 *	  The cpu device's work that needs no generated code, shared among its threads.
 *
 * Each part is a range of slots or rows.  Where a GPU's warp claims places with one
 * atomic operation, a part here counts what it needs and then does the same.
 */
#include "device/cpu_loops.h"

#include "runtime/loop.h"

#define CLEAR_PART_BYTES (4 << 20)
#define PART_SLOTS 16384
#define PART_ROWS 8192

/* Rows between asking for a word of an index and using it. */
#define PREFETCH_ROWS 16

typedef struct Ranges
{
	void (*run)(const void *task, uint64_t first, uint64_t end);
	const void *task;
	uint64_t	count;
	uint64_t	each;
} Ranges;

static void
run_range(void *argument, int lane, uint64_t part)
{
	const Ranges *ranges = argument;

	ranges->run(ranges->task, part * ranges->each,
				op_lesser(uint64_t, (part + 1) * ranges->each, ranges->count));
}

static bool
run_ranges(Ranges ranges)
{
	loop_run(&(LoopBody){.run_part = run_range,
						 .argument = &ranges,
						 .nparts = (ranges.count + ranges.each - 1) / ranges.each,
						 .nlanes = device.cpu_threads});
	return true;
}

static void
clear_bytes(const void *memory, uint64_t first, uint64_t end)
{
	memset((char *) memory + first, 0, end - first);
}

bool
cpu_clear(DeviceAddr addr, size_t size_bytes, Error *err)
{
	return run_ranges(
		(Ranges){clear_bytes, (void *) addr, size_bytes, CLEAR_PART_BYTES});
}

static void
merge_slots(const void *argument, uint64_t first, uint64_t end)
{
	const GroupTask *task = argument;
	uint32_t		 nadded = 0;

	for (uint64_t slot = first; slot < end; slot++)
		merge_slot(task, slot, &nadded);
	word_add(&groups_header(task->to)->report.count, nadded);
}

static void
compact_slots(const void *argument, uint64_t first, uint64_t end)
{
	const GroupTask task = *(const GroupTask *) argument;
	int				entry_words = source_entry_words(&task);
	uint8_t			wanted[PART_SLOTS / COMPACT_STRIP];
	uint64_t		nstrips = (end - first + COMPACT_STRIP - 1) / COMPACT_STRIP;
	uint64_t		next = 0;

	for (uint64_t i = 0; i < nstrips; i++)
	{
		wanted[i] = wanted_slots(&task, entry_words, first + i * COMPACT_STRIP, 1);
		next += count_ones(wanted[i]);
	}
	next = word_add(&groups_header(task.to)->report.count, next);
	for (uint64_t i = 0; i < nstrips; next += count_ones(wanted[i++]))
		copy_slots(&task, entry_words, first + i * COMPACT_STRIP, 1, wanted[i], next);
}

static void
count_slots(const void *argument, uint64_t first, uint64_t end)
{
	const GroupTask task = *(const GroupTask *) argument;
	uint32_t		bins[HISTOGRAM_BINS + 1] = {0};

	for (uint64_t slot = first; slot < end; slot++)
		bins[slot_bin(&task, slot)]++;
	for (int bin = 0; bin < HISTOGRAM_BINS; bin++)
	{
		if (bins[bin] != 0)
			half_add(ELEMENT(uint32_t, task.bins, bin), bins[bin]);
	}
}

bool
cpu_run_task(const GroupTask *task, Error *err)
{
	if (task->kind == TASK_HISTOGRAM)
		return run_ranges(
			(Ranges){count_slots, task, task->from.nslots, 8 * PART_SLOTS});
	if (task->kind == TASK_MERGE)
		return run_ranges((Ranges){merge_slots, task, task->from.nslots, PART_ROWS});
	return run_ranges((Ranges){compact_slots, task, task->from.nslots, PART_SLOTS});
}

/* A side's rows count from one. */

static void
place_runs(const void *argument, uint64_t first, uint64_t end)
{
	const SideTask *task = argument;
	const uint32_t *lengths = ELEMENT(uint32_t, task->tallies, 0);
	uint64_t		next = 0;

	for (uint64_t row = first + 1; row <= end; row++)
		next += lengths[row];
	next = word_add(&ELEMENT(IndexReport, task->report, 0)->nplaced, next);
	for (uint64_t row = first + 1; row <= end; next += lengths[row++])
		place_run(task, row, lengths[row], next + 1);
}

/*
 * An atomic operation waits for its word alone, so the next ones are asked for early.
 */
static void
prefetch_index(const SideTask *task, uint32_t row)
{
	const KernelSide *side = &task->side;
	uint64_t		  code = side_row_code(side, row);

	__builtin_prefetch(
		ELEMENT(uint32_t, side->bits, side_bit(side, task->form, code) / 32));
	if (!(task->form & SIDE_IS_DENSE))
		__builtin_prefetch(ELEMENT(uint32_t, side->slots, side_first_slot(side, code)));
	else if (!(task->form & SIDE_IS_SET))
		__builtin_prefetch(ELEMENT(uint32_t, side->slots, code));
}

static void
run_rows(const void *argument, uint64_t first, uint64_t end)
{
	const SideTask *task = argument;
	bool	 searches = task->kind == TASK_INDEX_ROWS || task->kind == TASK_RANK_ROWS;
	uint32_t nkeys = 0;

	for (uint64_t row = first + 1; row <= end; row++)
	{
		if (searches && row + PREFETCH_ROWS <= end)
			prefetch_index(task, row + PREFETCH_ROWS);
		nkeys += run_row_task(task, row);
	}
	if (nkeys > 0)
		word_add(&ELEMENT(IndexReport, task->report, 0)->nkeys, nkeys);
}

bool
cpu_run_side_task(const SideTask *task, Error *err)
{
	return run_ranges((Ranges){task->kind == TASK_PLACE_RUNS ? place_runs : run_rows,
							   task, task->side.nrows, PART_ROWS});
}
