/*
 * layout.h
 *	  Laying out a table of groups, or a side, for what it may have to hold.
 */
#ifndef GPUQ6_LAYOUT_H
#define GPUQ6_LAYOUT_H

#include "codegen/facts.h"
#include "cuda/groups.h"

typedef struct CellDomain
{
	Range	 inputs;
	CellKind kind;
	bool	 counts_rows; /* a sum to which every row adds one */
} CellDomain;

/* Bounds on the rows that go into a table of groups. */
typedef struct Domain
{
	uint64_t   nrows;
	int		   nkeys;
	int		   ncells;
	Summary	   keys[KERNEL_MAX_KEYS];
	CellDomain cells[KERNEL_MAX_CELLS];
} Domain;

extern void domain_derive(const Inputs *inputs, Domain *domain);
extern void domain_merge(Domain *into, const Domain *other);
extern void domain_formats(const Domain *domain, ColumnFormat *formats);

extern void layout_create(const Domain *domain, bool roomy, GroupLayout *layout);
extern void layout_create_side(const Domain *domain, GroupLayout *layout);
extern bool layout_holds(const GroupLayout *layout, const Domain *domain);
extern int	layout_word_bits(const GroupLayout *layout, int word);
extern bool layout_has_few_groups(const GroupLayout *layout);

#endif /* GPUQ6_LAYOUT_H */
