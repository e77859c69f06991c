/*
 * side.c
 *	  Rows that a query leaves on the device for later ones.
 *
 * As with groups, each batch fills a part of its own, laid out for its own rows.  A
 * resident table mostly yields one part, which then is the side.
 */
#include "engine/side.h"

#include <stdlib.h>

/* Has the launch's GroupReport, and keeps the entries aligned. */
#define HEADER_BYTES 128

/* Rows without fields or an index, which take no memory.  NULL if out of memory. */
Side *
side_of_count(uint32_t nrows)
{
	Side *side = malloc(sizeof(Side));

	if (side == NULL)
		return NULL;
	memset(side, 0, offsetof(Side, domain));
	atomic_init(&side->refs, 1);
	side->on_device.nrows = side->stats.nrows = nrows;
	return side;
}

/* Accepts NULL. */
void
side_release(Side *side)
{
	while (side != NULL && ref_release(&side->refs))
	{
		Side *next = side->next;

		for (int i = 0; i < side->layout.nkeys; i++)
			dictionary_release(side->dictionaries[i]);
		block_free(&side->entries);
		block_free(&side->index);
		block_free(&side->lengths);
		free(side);
		side = next;
	}
}

/* An empty side with room for the rows, which "sink" describes to a kernel. */
Side *
side_create(Account *account, const Domain *domain, const GroupLayout *layout,
			uint64_t nrows, KernelGroups *sink, Error *err)
{
	size_t entry_bytes = layout->key_words * sizeof(uint64_t);
	Side  *side = side_of_count(0);

	if (side == NULL)
		(void) error_no_memory(err);
	else if (nrows > MAX_SIDE_ROWS)
		error_format(err, "a side of the join has too many rows");
	else if (block_allocate(account, HEADER_BYTES + (nrows + 1) * entry_bytes,
							&side->entries, err) &&
			 device.clear(side->entries.addr, HEADER_BYTES + entry_bytes, err))
	{
		side->domain = *domain;
		side->layout = *layout;
		side->on_device = (KernelSide){.entries = side->entries.addr + HEADER_BYTES,
									   .entry_words = layout->key_words,
									   .key = layout->keys[0]};
		*sink = (KernelGroups){side->entries.addr, side->on_device.entries, nrows};
		return side;
	}
	side_release(side);
	return NULL;
}

static bool
append_part(Side *side, DeviceAddr fields, const Side *part, Error *err)
{
	size_t	 fields_bytes = side->layout.nkeys * sizeof(GroupKey);
	SideTask task = {.kind = TASK_COPY_ROWS,
					 .side = part->on_device,
					 .to = side->on_device,
					 .to_fields = fields};

	if (memcmp(part->layout.keys, side->layout.keys, fields_bytes) != 0)
	{
		task.nfields = side->layout.nkeys;
		memcpy(task.fields, part->layout.keys, fields_bytes);
	}
	task.to.entries += (size_t) task.to.nrows * task.to.entry_words * sizeof(uint64_t);
	side->on_device.nrows += part->on_device.nrows;
	return part->on_device.nrows == 0 || device.run_side_task(&task, err);
}

static Side *
concatenate(Account *account, const Side *parts, int nfields, Error *err)
{
	Domain		 domain = {.nkeys = nfields};
	GroupLayout	 layout;
	KernelGroups unused;
	DeviceAddr	 fields = 0;
	uint64_t	 nrows = 0;
	Side		*side;
	bool		 ok;

	for (int i = 0; i < nfields; i++)
		domain.keys[i] = SUMMARY_EMPTY;
	for (const Side *part = parts; part != NULL; part = part->next)
	{
		domain_merge(&domain, &part->domain);
		nrows += part->on_device.nrows;
	}
	layout_create_side(&domain, &layout);
	side = side_create(account, &domain, &layout, nrows, &unused, err);
	ok = side != NULL && device_upload(layout.keys, sizeof(layout.keys), &fields, err);
	for (const Side *part = parts; ok && part != NULL; part = part->next)
		ok = append_part(side, fields, part, err);
	ok = ok && device.wait(err);
	device.release(fields);
	if (ok)
		return side;
	side_release(side);
	return NULL;
}

/* Uses up the parts, of which there may be none. */
Side *
side_assemble(Account *account, Side *parts, int nfields, Error *err)
{
	Side *side = parts;

	if (parts == NULL || parts->next != NULL)
	{
		side = concatenate(account, parts, nfields, err);
		side_release(parts);
	}
	if (side != NULL)
		side->stats.nrows = side->on_device.nrows;
	return side;
}
