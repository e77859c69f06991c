/*
 * ranking.c
 *	  Choosing the first groups by their ranks, without sorting them.
 *
 * A radix selection: each pass counts the ranks that are still in question by their
 * next twelve bits, and goes on with the bin in which the last wanted group lies.
 * It stops as soon as few are left over, since the backend sorts what it gets
 * anyway.
 */
#include "engine/ranking.h"

typedef struct Selection
{
	GroupTask task; /* its bound and "low" enclose the ranks in question */
	uint64_t  nwanted;
	uint64_t  nbefore; /* ranks that come before those */
	uint64_t  nwithin;
} Selection;

static bool
is_narrow_enough(const Selection *selection)
{
	return selection->nbefore + selection->nwithin <= selection->nwanted + FEW_GROUPS;
}

static void
begin_word(GroupTask *task, const GroupLayout *layout)
{
	int nbits = layout_word_bits(layout, (int) task->nwords);

	task->low = 0;
	task->bound[task->nwords] =
		nbits < 64 ? ((uint64_t) 1 << nbits) - 1 : UINT64_MAX - (task->nwords == 0);
	task->nwords++;
}

static bool
narrow(Selection *selection, Error *err)
{
	GroupTask *task = &selection->task;
	uint64_t  *high = &task->bound[task->nwords - 1];
	uint32_t   bins[HISTOGRAM_BINS];
	uint64_t   bin = 0;

	for (task->shift = 0; (*high - task->low) >> task->shift >= HISTOGRAM_BINS;)
		task->shift++;
	if (!device.clear(task->bins, sizeof(bins), err) || !device.run_task(task, err) ||
		!device.copy_out(bins, task->bins, sizeof(bins), err))
		return false;

	while (bin < (*high - task->low) >> task->shift &&
		   selection->nbefore + bins[bin] < selection->nwanted)
		selection->nbefore += bins[bin++];
	selection->nwithin = bins[bin];
	task->low += bin << task->shift;
	*high = op_lesser(uint64_t, *high, task->low + (((uint64_t) 1 << task->shift) - 1));
	return true;
}

static bool
find_bound(Selection *selection, const Ranking *ranking, Error *err)
{
	GroupTask *task = &selection->task;

	while (!is_narrow_enough(selection))
	{
		if (!narrow(selection, err))
			return false;
		if (task->shift > 0 || is_narrow_enough(selection))
			continue;
		if (task->nwords == ranking->layout->key_words)
		{
			if (!ranking->keeps_ties)
				task->max_ties = selection->nwithin =
					selection->nwanted - selection->nbefore;
			break;
		}
		begin_word(task, ranking->layout);
	}
	return true;
}

/*
 * Uses up the table, which is compact, and returns one of at least the wanted
 * groups.
 */
GroupTable *
ranking_choose(const Ranking *ranking, GroupTable *table, Error *err)
{
	uint64_t  count = table->on_device.nslots;
	Selection selection = {.task = {.kind = TASK_HISTOGRAM,
									.from = table->on_device,
									.ranks = ranking->ranks},
						   .nwanted =
							   ranking->max_groups > 0 && ranking->max_groups < count
								   ? ranking->max_groups
								   : count,
						   .nwithin = count};
	bool	  ok;

	begin_word(&selection.task, ranking->layout);
	ok =
		device.allocate(HISTOGRAM_BINS * sizeof(uint32_t), &selection.task.bins, err) &&
		find_bound(&selection, ranking, err);
	device.release(selection.task.bins);
	if (ok)
		return groups_choose(table, &selection.task,
							 selection.nbefore + selection.nwithin, err);
	groups_free(table);
	return NULL;
}
