/*
 * group_tasks.h
 *	  The work on tables of groups that needs no generated code.
 *
 * A task goes over the slots of a table.  This is what it does with one, or with a
 * strip of them; group_tasks_cuda.cuh and src/device/cpu_loops.c have the loops.
 */
#ifndef GPUQ6_GROUP_TASKS_H
#define GPUQ6_GROUP_TASKS_H

#ifndef GPUQ6_KERNEL
#include "cuda/groups.h"
#endif

#define HISTOGRAM_BINS 4096
#define MAX_RANK_WORDS 16

/* Slots for each claim of places, which all go to one address. */
#define COMPACT_STRIP 8

typedef enum GroupTaskKind
{
	TASK_MERGE,	   /* adds each entry to "to", which has room and covers their keys */
	TASK_COMPACT,  /* appends to "to" each entry whose rank is not past the bound */
	TASK_HISTOGRAM /* counts the ranks that are between "low" and the bound */
} GroupTaskKind;

typedef struct GroupTask
{
	uint32_t	 kind;	 /* GroupTaskKind */
	uint32_t	 nwords; /* of the ranks that are compared; zero if there are none */
	KernelGroups from;
	KernelGroups to;

	/*
	 * A merge makes these keys NULL, a bit for each, and adds the number to the
	 * first.
	 */
	Wide	 dropped_keys;
	uint64_t set_number;

	DeviceAddr ranks; /* uint64_t[word][slot] */
	uint64_t   bound[MAX_RANK_WORDS];
	uint64_t   max_ties; /* of ranks that equal the bound; zero for all */

	/* A rank counts if it differs from the bound in the last word alone. */
	DeviceAddr bins; /* uint32_t[HISTOGRAM_BINS] */
	uint64_t   low;
	uint64_t   shift;
} GroupTask;

ROW_FN uint64_t *
groups_cells(KernelGroups groups, uint64_t slot)
{
	const GroupLayout *layout = &groups_header(groups)->layout;

	return ELEMENT(uint64_t, groups.entries,
				   slot * layout_entry_words(layout, groups.is_dense) +
					   layout_head_words(layout, groups.is_dense));
}

ROW_FN void
merge_slot(const GroupTask *task, uint64_t slot, uint32_t *nadded)
{
	const GroupLayout *from = &groups_header(task->from)->layout;
	const GroupLayout *to = &groups_header(task->to)->layout;
	const uint64_t	  *cells = groups_cells(task->from, slot);
	uint64_t		   dense_head = slot + 1;
	const uint64_t	  *head =
		   task->from.is_dense ? &dense_head : cells - layout_head_words(from, false);
	uint64_t  key[MAX_KEY_WORDS];
	uint64_t *target;

	if (cells[0] == 0)
		return;
	key[0] = 0;
	for (int i = 1; i < to->key_words; i++)
		key[i] = 0;
	for (int i = 0; i < to->nkeys; i++)
	{
		int128_t value;
		bool	 isnull =
			!key_get(from, head, i, &value) || wide_value(task->dropped_keys) >> i & 1;

		key_put(key + to->keys[i].word, to->keys[i].nwords, to->keys[i],
				value + (i == 0 ? task->set_number : 0), isnull);
	}
	target = groups_cells(
		task->to, task->to.is_dense
					  ? key[0]
					  : groups_locate(task->to, layout_entry_words(to, false), key,
									  to->key_words, to->is_packed, NO_SLOT, nadded));

	word_increase(target, cells[0]);
	for (int i = 0; i < to->ncells; i++)
		words_apply(target + to->cells[i].word, (CellKind) to->cells[i].kind,
					to->cells[i].nwords, cell_get(from->cells[i], cells));
}

ROW_FN uint64_t
rank_word(const GroupTask *task, uint64_t slot, uint32_t word)
{
	return *ELEMENT(uint64_t, task->ranks, word * task->from.nslots + slot);
}

/* The first word in which a rank differs from the bound, or else the last. */
ROW_FN uint32_t
deciding_word(const GroupTask *task, uint64_t slot)
{
	uint32_t word = 0;

	while (word + 1 < task->nwords && rank_word(task, slot, word) == task->bound[word])
		word++;
	return word;
}

ROW_FN bool
rank_is_wanted(const GroupTask *task, uint64_t slot)
{
	uint64_t *nties = &groups_header(task->to)->report.nties;
	uint32_t  word = deciding_word(task, slot);

	if (rank_word(task, slot, word) != task->bound[word])
		return rank_word(task, slot, word) < task->bound[word];
	return task->max_ties == 0 ||
		   (FRESH(nties) < task->max_ties && word_add(nties, 1) < task->max_ties);
}

/*
 * One bit for each slot of a strip whose first word is set.  No load waits for
 * another.
 */
ROW_FN uint32_t
taken_slots(const GroupTask *task, int entry_words, uint64_t first, uint64_t step)
{
	uint32_t taken = 0;

	for (int i = 0; i < COMPACT_STRIP; i++)
	{
		uint64_t slot = op_lesser(uint64_t, first + i * step, task->from.nslots - 1);

		taken |= ((*ELEMENT(uint64_t, task->from.entries, slot * entry_words) != 0) &
				  (slot == first + i * step))
				 << i;
	}
	return taken;
}

ROW_FN int
source_entry_words(const GroupTask *task)
{
	return layout_entry_words(&groups_header(task->from)->layout, task->from.is_dense);
}

/* One bit for each slot of a strip that is to be in the compact table. */
ROW_FN uint32_t
wanted_slots(const GroupTask *task, int entry_words, uint64_t first, uint64_t step)
{
	uint32_t wanted =
		task->nwords == 0 ? taken_slots(task, entry_words, first, step) : 0;

	for (int i = 0; task->nwords > 0 && i < COMPACT_STRIP; i++)
	{
		if (first + i * step < task->from.nslots &&
			rank_is_wanted(task, first + i * step))
			wanted |= 1u << i;
	}
	return wanted;
}

/* Copies those to the compact table, from "place" on. */
ROW_FN void
copy_slots(const GroupTask *task, int entry_words, uint64_t first, uint64_t step,
		   uint32_t wanted, uint64_t place)
{
	uint64_t next = place * (entry_words + task->from.is_dense);

	for (; wanted != 0; wanted &= wanted - 1)
	{
		uint64_t slot = first + lowest_one(wanted) * step;

		if (task->from.is_dense)
			*ELEMENT(uint64_t, task->to.entries, next++) = slot + 1;
		for (int i = 0; i < entry_words; i++)
			*ELEMENT(uint64_t, task->to.entries, next++) =
				*ELEMENT(uint64_t, task->from.entries, slot * entry_words + i);
	}
}

/* HISTOGRAM_BINS if its rank does not count. */
ROW_FN uint32_t
slot_bin(const GroupTask *task, uint64_t slot)
{
	uint32_t word = deciding_word(task, slot);
	uint64_t rank = rank_word(task, slot, word);

	return word + 1 == task->nwords && rank >= task->low && rank <= task->bound[word]
			   ? (uint32_t) ((rank - task->low) >> task->shift)
			   : HISTOGRAM_BINS;
}

#endif /* GPUQ6_GROUP_TASKS_H */
