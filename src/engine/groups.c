/*
 * groups.c
 *	  Tables of groups on the device.
 *
 * Each batch fills a table of its own, laid out for its own rows.  So batches never
 * wait for each other, and one whose table proves too small is simply scanned again.
 * The tables are then merged, the smaller into the larger wherever that can hold it.
 */
#include "engine/groups.h"

#include <stdlib.h>

#define MIN_SLOTS 64

/*
 * Clearing and reading so many dense slots costs what a hashed slot, or a search,
 * does.
 */
#define DENSE_SLOTS_PER_HASHED 4
#define DENSE_SLOTS_PER_ROW 2

/* Keeps the entries aligned to the device's cache lines. */
#define HEADER_BYTES ((sizeof(GroupHeader) + 127) / 128 * 128)

/* A hashed table that is at most half full. */
uint64_t
groups_slots_for(uint64_t ngroups)
{
	uint64_t nslots = MIN_SLOTS;

	while (nslots < 2 * ngroups && nslots < MAX_GROUP_SLOTS)
		nslots *= 2;
	return nslots;
}

static size_t
entries_size(const GroupTable *table)
{
	return table->on_device.nslots * sizeof(uint64_t) *
		   layout_entry_words(&table->header.layout, table->on_device.is_dense);
}

void
groups_free(GroupTable *table)
{
	if (table != NULL)
		block_free(&table->memory);
	free(table);
}

/* The entries are not cleared. */
static GroupTable *
allocate(Account *account, const Domain *domain, const GroupLayout *layout,
		 uint64_t nslots, bool is_dense, Error *err)
{
	GroupTable	 *table = malloc(sizeof(GroupTable));
	KernelGroups *on_device;

	if (table == NULL)
	{
		(void) error_no_memory(err);
		return NULL;
	}
	table->max_count = 0;
	table->is_compact = false;
	table->domain = *domain;
	table->header = (GroupHeader){.layout = *layout};
	on_device = &table->on_device;
	*on_device = (KernelGroups){.nslots = nslots, .is_dense = is_dense};

	if (block_allocate(account, HEADER_BYTES + entries_size(table), &table->memory,
					   err) &&
		device.copy_in(
			table->memory.addr, &table->header,
			offsetof(GroupHeader, layout.keys) + layout->nkeys * sizeof(GroupKey), err))
	{
		on_device->header = table->memory.addr;
		on_device->entries = on_device->header + HEADER_BYTES;
		return table;
	}
	groups_free(table);
	return NULL;
}

/*
 * An empty table for about "nrows": hashed with "nslots", or dense if that is
 * cheaper.
 */
GroupTable *
groups_create(Account *account, const Domain *domain, const GroupLayout *layout,
			  uint64_t nslots, uint64_t nrows, Error *err)
{
	uint64_t nkeys =
		layout->is_packed ? (uint64_t) 1 << layout_word_bits(layout, 0) : UINT64_MAX;
	bool is_dense = layout_has_few_groups(layout) ||
					(nkeys <= op_greater(uint64_t, DENSE_SLOTS_PER_HASHED * nslots,
										 DENSE_SLOTS_PER_ROW * nrows) &&
					 nkeys <= MAX_GROUP_SLOTS);
	GroupTable *table =
		allocate(account, domain, layout, is_dense ? nkeys : nslots, is_dense, err);

	if (table == NULL ||
		device.clear(table->on_device.entries, entries_size(table), err))
		return table;
	groups_free(table);
	return NULL;
}

/* Waits for the kernels that work on the table. */
bool
groups_read_report(GroupTable *table, Error *err)
{
	return device.copy_out(&table->header.report, table->on_device.header,
						   sizeof(GroupReport), err);
}

static uint64_t
most_groups(const GroupTable *table)
{
	if (!table->on_device.is_dense)
		return table->header.report.count;
	return op_lesser(uint64_t, table->on_device.nslots, table->max_count);
}

/*
 * A compact table of the groups that the task chooses, which are at most
 * "max_count".
 */
GroupTable *
groups_choose(GroupTable *table, GroupTask *task, uint64_t max_count, Error *err)
{
	GroupTable *chosen = allocate(table->memory.account, &table->domain,
								  &table->header.layout, max_count, false, err);
	bool		ok = chosen != NULL;

	if (ok)
	{
		task->kind = TASK_COMPACT;
		task->from = table->on_device;
		task->to = chosen->on_device;
		ok = device.run_task(task, err) && groups_read_report(chosen, err);
		chosen->is_compact = true;
		chosen->on_device.nslots = chosen->header.report.count;
	}
	groups_free(table);
	if (ok)
		return chosen;
	groups_free(chosen);
	return NULL;
}

GroupTable *
groups_compact(GroupTable *table, Error *err)
{
	return table->is_compact
			   ? table
			   : groups_choose(table, &(GroupTask){0}, most_groups(table), err);
}

static bool
add_groups(GroupTable *to, const GroupTable *from, Error *err)
{
	GroupTask task = {.kind = TASK_MERGE, .from = from->on_device, .to = to->on_device};

	to->max_count += most_groups(from);
	return device.run_task(&task, err) && groups_read_report(to, err);
}

static bool
can_take(const GroupTable *to, const GroupTable *from)
{
	return !to->is_compact && layout_holds(&to->header.layout, &to->domain) &&
		   (to->on_device.is_dense ||
			most_groups(to) + most_groups(from) <= to->on_device.nslots / 4 * 3);
}

/* Makes a dense table's count known. */
static bool
count_groups(GroupTable **table, Error *err)
{
	if ((*table)->on_device.is_dense)
		*table = groups_compact(*table, err);
	return *table != NULL;
}

/* Moves the groups to a table with room for "more", and for as many again. */
static bool
grow(GroupTable **table, uint64_t more, Error *err)
{
	GroupLayout layout;
	GroupTable *grown;
	uint64_t	ngroups;
	bool		ok;

	if (!count_groups(table, err))
		return false;
	ngroups = most_groups(*table) + more;
	if (ngroups > MAX_GROUP_SLOTS / 2)
		return error_set(err, "the query has too many groups");

	layout_create(&(*table)->domain, true, &layout);
	grown = groups_create((*table)->memory.account, &(*table)->domain, &layout,
						  groups_slots_for(ngroups + ngroups / 2), ngroups, err);
	ok = grown != NULL && add_groups(grown, *table, err);
	groups_free(*table);
	*table = grown;
	return ok;
}

GroupTable *
groups_merge(GroupTable *a, GroupTable *b, Error *err)
{
	bool		a_is_larger = a->on_device.nslots >= b->on_device.nslots;
	GroupTable *to = a_is_larger ? a : b;
	GroupTable *from = a_is_larger ? b : a;
	bool		ok;

	domain_merge(&to->domain, &from->domain);
	if (to->domain.nrows > MAX_GROUPED_ROWS)
		ok = error_set(err, "the query has too many rows to group");
	else
		ok = can_take(to, from) ||
			 (count_groups(&from, err) &&
			  (can_take(to, from) || grow(&to, most_groups(from), err)));
	ok = ok && add_groups(to, from, err);

	groups_free(from);
	if (ok)
		return to;
	groups_free(to);
	return NULL;
}

/* A set has no more groups than its keys have codes. */
static uint64_t
most_groups_of_set(const GroupTable *table, Wide dropped_keys)
{
	const GroupLayout *layout = &table->header.layout;
	int				   nbits = 0;

	for (int i = 0; i < layout->nkeys; i++)
		nbits += wide_value(dropped_keys) >> i & 1 ? 0 : layout->keys[i].nbits;
	return nbits < 32 ? op_lesser(uint64_t, (uint64_t) 1 << nbits, most_groups(table))
					  : most_groups(table);
}

/* A table of the groups of all grouping sets; see protocol.h. */
GroupTable *
groups_expand(GroupTable *table, const Wide *sets, int nsets, Error *err)
{
	GroupTable *expanded = NULL;
	GroupLayout layout;
	uint64_t	ngroups = 0;
	bool		ok = count_groups(&table, err);

	if (!ok)
		return NULL;
	table->domain.keys[0].range = (Range){0, nsets - 1};
	for (int set = 0; set < nsets; set++)
	{
		ngroups += most_groups_of_set(table, sets[set]);
		for (int i = 0; i < table->domain.nkeys; i++)
			table->domain.keys[i].has_nulls |= wide_value(sets[set]) >> i & 1;
	}
	layout_create(&table->domain, false, &layout);
	ok = (ngroups <= MAX_GROUP_SLOTS / 2 ||
		  error_set(err, "the query has too many groups")) &&
		 (expanded = groups_create(table->memory.account, &table->domain, &layout,
								   groups_slots_for(ngroups), ngroups, err)) != NULL;

	for (int set = 0; ok && set < nsets; set++)
	{
		GroupTask task = {.kind = TASK_MERGE,
						  .from = table->on_device,
						  .to = expanded->on_device,
						  .dropped_keys = sets[set],
						  .set_number = set};

		expanded->max_count = ngroups;
		ok = device.run_task(&task, err);
	}
	ok = ok && groups_read_report(expanded, err);
	groups_free(table);
	if (ok)
		return expanded;
	groups_free(expanded);
	return NULL;
}
