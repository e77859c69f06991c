/*
 * side.h
 *	  Rows that a query leaves on the device for later ones.
 */
#ifndef GPUQ6_SIDE_H
#define GPUQ6_SIDE_H

#include "codegen/layout.h"
#include "device/device.h"
#include "engine/budget.h"
#include "engine/dictionary.h"

/* Immutable once it is on a shelf.  cuda/sides.h has the format. */
typedef struct Side
{
	RefCount	 refs;
	struct Side *next; /* part of the same side, which this one owns */
	KernelSide	 on_device;
	Block		 entries;
	Block		 index; /* the bits and slots */
	Block		 lengths;
	SideStats	 stats;
	Dictionary	*dictionaries[KERNEL_MAX_KEYS]; /* of the fields */
	GroupLayout	 layout;
	Domain		 domain; /* its rows are those that were scanned */
} Side;

extern Side *side_create(Account *account, const Domain *domain,
						 const GroupLayout *layout, uint64_t nrows, KernelGroups *sink,
						 Error *err);
extern Side *side_of_count(uint32_t nrows);
extern Side *side_assemble(Account *account, Side *parts, int nfields, Error *err);
extern void	 side_release(Side *side);

#endif /* GPUQ6_SIDE_H */
