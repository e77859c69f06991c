/*
 * groups.h
 *	  Tables of groups on the device.
 */
#ifndef GPUQ6_ENGINE_GROUPS_H
#define GPUQ6_ENGINE_GROUPS_H

#include "codegen/layout.h"
#include "device/device.h"
#include "engine/budget.h"

/* A slot's number must fit the tag of a GPU's cache. */
#define MAX_GROUP_SLOTS ((uint64_t) 1 << 31)

/*
 * It belongs to one thread at a time, which waits for the device before passing it
 * on.
 */
typedef struct GroupTable
{
	Block		 memory; /* of the header and the entries */
	KernelGroups on_device;
	uint64_t	 max_count;	 /* of groups, which a dense table does not count */
	bool		 is_compact; /* all slots are taken, in no order */
	GroupHeader	 header;	 /* the report is the one last read */
	Domain		 domain;
} GroupTable;

extern GroupTable *groups_create(Account *account, const Domain *domain,
								 const GroupLayout *layout, uint64_t nslots,
								 uint64_t nrows, Error *err);
extern void		   groups_free(GroupTable *table);
extern bool		   groups_read_report(GroupTable *table, Error *err);
extern uint64_t	   groups_slots_for(uint64_t ngroups);

/* These use up their arguments, even if they fail and return NULL. */
extern GroupTable *groups_merge(GroupTable *a, GroupTable *b, Error *err);
extern GroupTable *groups_expand(GroupTable *table, const Wide *sets, int nsets,
								 Error *err);
extern GroupTable *groups_compact(GroupTable *table, Error *err);
extern GroupTable *groups_choose(GroupTable *table, GroupTask *task, uint64_t max_count,
								 Error *err);

#endif /* GPUQ6_ENGINE_GROUPS_H */
