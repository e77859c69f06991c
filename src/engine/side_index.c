/*
 * side_index.c
 *	  Making a side ready to be joined with.
 *
 * No constraint is trusted or needed: indexing counts the keys, and only if they are
 * fewer than the rows are those ordered into runs.
 */
#include "engine/side_index.h"

/*
 * Only the bits of a dense index are cleared, so it may be much larger than the side.
 * Going by the rows that were scanned, the choice does not change with a filter.
 */
#define DENSE_SLOTS_PER_SCANNED_ROW 16
#define MIN_DENSE_SLOTS (1 << 20)
#define MAX_DENSE_BITS 31

#define MIN_HASHED_SLOTS 64

/* Has the IndexReport, and keeps the bits aligned. */
#define HEADER_BYTES 128

static void
choose_form(Side *side)
{
	KernelSide *index = &side->on_device;

	if (index->key.nbits <= MAX_DENSE_BITS &&
		(uint64_t) 1 << index->key.nbits <=
			MIN_DENSE_SLOTS + DENSE_SLOTS_PER_SCANNED_ROW * side->domain.nrows)
	{
		side->stats.form |= SIDE_IS_DENSE;
		index->nslots = (uint64_t) 1 << index->key.nbits;
		return;
	}
	for (index->nslots = MIN_HASHED_SLOTS; index->nslots < 2 * (uint64_t) index->nrows;)
		index->nslots *= 2;
}

static bool
allocate_index(Side *side, Error *err)
{
	KernelSide *index = &side->on_device;
	bool		is_dense = side->stats.form & SIDE_IS_DENSE;
	uint64_t	nbits =
		   is_dense ? index->nslots + 1 : index->nslots * BITS_PER_HASHED_SLOT;
	size_t bits_bytes = (nbits + 1023) / 1024 * 128;
	size_t slots_bytes = is_dense && side->stats.form & SIDE_IS_SET
							 ? 0
							 : index->nslots * sizeof(uint32_t);

	if (!block_allocate(side->entries.account, HEADER_BYTES + bits_bytes + slots_bytes,
						&side->index, err))
		return false;
	index->bits = side->index.addr + HEADER_BYTES;
	index->slots = index->bits + bits_bytes;
	return device.clear(side->index.addr,
						HEADER_BYTES + bits_bytes + (is_dense ? 0 : slots_bytes), err);
}

static bool
run_task(SideTask *task, SideTaskKind kind, Error *err)
{
	task->kind = kind;
	return device.run_side_task(task, err);
}

static bool
read_report(Side *side, Error *err)
{
	IndexReport report;

	if (!device.copy_out(&report, side->index.addr, sizeof(report), err))
		return false;
	side->stats.nkeys = (uint32_t) report.nkeys;
	side->stats.longest = op_greater(uint32_t, report.longest, 1);
	return true;
}

static bool
make_runs(Side *side, SideTask *task, Error *err)
{
	Account *account = side->entries.account;
	size_t	 count = (size_t) side->on_device.nrows + 1;
	size_t	 entry_bytes = task->side.entry_words * sizeof(uint64_t);
	Block	 ordered = {0};
	Block	 ranks = {0};
	Block	 tallies = {0};
	bool	 ok = block_allocate(account, count * entry_bytes, &ordered, err) &&
			  block_allocate(account, count * sizeof(uint32_t), &side->lengths, err) &&
			  block_allocate(account, count * sizeof(RowRank), &ranks, err) &&
			  block_allocate(account, count * sizeof(uint32_t), &tallies, err) &&
			  device.clear(ordered.addr, entry_bytes, err) &&
			  device.clear(side->lengths.addr, sizeof(uint32_t), err) &&
			  device.clear(tallies.addr, tallies.size_bytes, err);

	side->on_device.lengths = side->lengths.addr;
	task->side = task->to = side->on_device;
	task->to.entries = ordered.addr;
	task->ranks = ranks.addr;
	task->tallies = tallies.addr;
	ok = ok && run_task(task, TASK_RANK_ROWS, err) &&
		 run_task(task, TASK_PLACE_RUNS, err) && run_task(task, TASK_MOVE_ROWS, err) &&
		 read_report(side, err);

	block_free(&ranks);
	block_free(&tallies);
	block_free(&side->entries);
	side->entries = ordered;
	side->on_device.entries = ordered.addr;
	side->stats.form |= SIDE_HAS_RUNS;
	return ok;
}

/* Waits for the device.  After a failure the side can only be released. */
bool
side_index(Side *side, bool as_set, Error *err)
{
	SideTask task;

	side->stats.form = as_set ? SIDE_IS_SET : 0;
	choose_form(side);
	if (!allocate_index(side, err))
		return false;

	task = (SideTask){
		.form = side->stats.form, .side = side->on_device, .report = side->index.addr};
	if (!run_task(&task, TASK_INDEX_ROWS, err) || !read_report(side, err))
		return false;
	return as_set || side->stats.nkeys == side->stats.nrows ||
		   make_runs(side, &task, err);
}
