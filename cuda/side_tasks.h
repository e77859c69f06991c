/*
 * side_tasks.h
 *	  The work on sides that needs no generated code.
 *
 * A task goes over the rows of a side; src/device/cpu_loops.c has the host's loops.
 * Ordering rows into runs takes three, and no sort: rank each row among those of its
 * key, give each key a place, and move the rows.
 */
#ifndef GPUQ6_SIDE_TASKS_H
#define GPUQ6_SIDE_TASKS_H

#ifndef GPUQ6_KERNEL
#include "cuda/groups.h"
#include "cuda/sides.h"
#endif

typedef enum SideTaskKind
{
	TASK_COPY_ROWS, /* to entries that may be laid out otherwise */
	TASK_INDEX_ROWS,
	TASK_RANK_ROWS,
	TASK_PLACE_RUNS,
	TASK_MOVE_ROWS
} SideTaskKind;

typedef struct IndexReport
{
	uint64_t nkeys;
	uint64_t nplaced;
	uint64_t longest; /* run */
} IndexReport;

/* What is known of a row while runs are being made. */
typedef struct RowRank
{
	uint32_t slot;
	uint32_t rank;
} RowRank;

typedef struct SideTask
{
	uint32_t   kind; /* SideTaskKind */
	uint32_t   form;
	KernelSide side;
	KernelSide to;		/* only its entries */
	DeviceAddr report;	/* IndexReport */
	DeviceAddr ranks;	/* RowRank[row] */
	DeviceAddr tallies; /* uint32_t[row]: of its key's rows, if its slot has it */

	/* For a copy between layouts that differ. */
	uint64_t   nfields;
	DeviceAddr to_fields; /* GroupKey[] */
	GroupKey   fields[KERNEL_MAX_KEYS];
} SideTask;

ROW_FN void
copy_entry(const SideTask *task, uint32_t row, uint32_t to_row)
{
	for (uint32_t i = 0; i < task->to.entry_words; i++)
		FIELD_WORD(task->to, to_row, i) =
			task->nfields > 0 ? 0 : FIELD_WORD(task->side, row, i);
	for (uint32_t i = 0; i < task->nfields; i++)
	{
		GroupKey  from = task->fields[i];
		GroupKey  to = *ELEMENT(GroupKey, task->to_fields, i);
		uint128_t code = from.nwords == 1 ? FIELD_CODE_64(task->side, row, from)
										  : FIELD_CODE_128(task->side, row, from);

		key_put(&FIELD_WORD(task->to, to_row, to.word), to.nwords, to,
				op_add(int128_t, wide_value(from.base), code),
				from.nullable && code == 0);
	}
}

/* These return whether the row is the first of its key. */

ROW_FN bool
set_bit(const SideTask *task, uint64_t code)
{
	uint64_t  number = side_bit(&task->side, task->form, code);
	uint32_t *bits = ELEMENT(uint32_t, task->side.bits, number / 32);
	uint32_t  bit = 1u << number % 32;

	return !(PEEK(bits) & bit) && !(half_or(bits, bit) & bit);
}

ROW_FN bool
index_row(const SideTask *task, uint32_t row)
{
	const KernelSide *side = &task->side;
	uint64_t		  code = side_row_code(side, row);
	bool			  is_new = set_bit(task, code);

	if (task->form & SIDE_IS_DENSE)
	{
		if (is_new && !(task->form & SIDE_IS_SET))
			*ELEMENT(uint32_t, side->slots, code) = row;
		return is_new;
	}
	for (uint32_t slot = side_first_slot(side, code);;
		 slot = (slot + 1) & (side->nslots - 1))
	{
		uint32_t *place = ELEMENT(uint32_t, side->slots, slot);
		uint32_t  seen = PEEK(place);

		if (seen == NO_MATCH)
			seen = half_claim(place, row);
		if (seen == NO_MATCH || side_row_code(side, seen) == code)
			return seen == NO_MATCH;
	}
}

ROW_FN void
rank_row(const SideTask *task, uint32_t row)
{
	RowRank *own = ELEMENT(RowRank, task->ranks, row);

	own->slot = side_slot(&task->side, task->form, side_row_code(&task->side, row));
	own->rank = half_add(ELEMENT(uint32_t, task->tallies,
								 *ELEMENT(uint32_t, task->side.slots, own->slot)),
						 1u);
}

/* "length" is the row's tally. */
ROW_FN void
place_run(const SideTask *task, uint32_t row, uint32_t length, uint32_t first)
{
	IndexReport *report = ELEMENT(IndexReport, task->report, 0);

	if (length == 0)
		return;
	*ELEMENT(uint32_t, task->side.slots, ELEMENT(RowRank, task->ranks, row)->slot) =
		first;
	*ELEMENT(uint32_t, task->side.lengths, first) = length;
	if (length > PEEK(&report->longest))
		word_max(&report->longest, (uint64_t) length);
}

ROW_FN void
move_row(const SideTask *task, uint32_t row)
{
	RowRank own = *ELEMENT(RowRank, task->ranks, row);

	copy_entry(task, row, *ELEMENT(uint32_t, task->side.slots, own.slot) + own.rank);
}

/* For all kinds but TASK_PLACE_RUNS.  True if it finds a new key. */
ROW_FN bool
run_row_task(const SideTask *task, uint32_t row)
{
	if (task->kind == TASK_INDEX_ROWS)
		return index_row(task, row);
	if (task->kind == TASK_COPY_ROWS)
		copy_entry(task, row, row);
	else if (task->kind == TASK_RANK_ROWS)
		rank_row(task, row);
	else
		move_row(task, row);
	return false;
}

#ifdef __CUDACC_RTC__

/* Each thread takes every n-th row, and a warp stays together. */
extern "C" __global__ void
__launch_bounds__(BLOCK_THREADS) run_kernel(const __grid_constant__ SideTask task)
{
	IndexReport *report = (IndexReport *) task.report;
	uint32_t	 thread = blockIdx.x * BLOCK_THREADS + threadIdx.x;
	uint32_t	 nkeys = 0;

	for (uint32_t base = 1; base <= task.side.nrows; base += gridDim.x * BLOCK_THREADS)
	{
		uint32_t row = base + thread <= task.side.nrows ? base + thread : NO_MATCH;

		if (task.kind == TASK_PLACE_RUNS)
		{
			uint32_t length = *ELEMENT(uint32_t, task.tallies, row);

			place_run(&task, row, length,
					  word_add_together(&report->nplaced, length) + 1);
		}
		else if (row != NO_MATCH)
			nkeys += run_row_task(&task, row);
	}
	if (task.kind == TASK_INDEX_ROWS)
		word_add_together(&report->nkeys, nkeys);
}

#endif

#endif /* GPUQ6_SIDE_TASKS_H */
