/*
 * facts.h
 *	  What can be proved about each expression from the data's ranges.
 */
#ifndef GPUQ6_FACTS_H
#define GPUQ6_FACTS_H

#include "common/ir.h"
#include "common/protocol.h"

/* All that a kernel is told about one column, field, or array of codes. */
typedef struct ColumnFormat
{
	Summary summary; /* covers every piece that the kernel will see */
	int		width;
} ColumnFormat;

/* A pipeline, and all that it reads. */
typedef struct Inputs
{
	const IrPlan	   *plan;
	const IrPipeline   *pipeline;
	const ColumnFormat *columns;
	const ColumnFormat
			   *arrays; /* the range of an array of bounds is that of a search */
	const Wide *args;
	const ColumnFormat *fields;
	const SideStats	   *sides;
} Inputs;

/*
 * A kernel's source depends on these, and not on the ranges.  They are coarse, so that
 * they seldom change with the data or the arguments.
 */
typedef struct Facts
{
	uint8_t bits;	   /* an integer is computed in 32, 64 or 128; a truth value in 1 */
	bool	nullable;  /* it can be NULL */
	bool	raises;	   /* its own operator can fault */
	bool	may_fault; /* ... or that of an operand */
} Facts;

extern void facts_derive(const Inputs *inputs, bool exact, Facts *facts, Range *ranges);

#endif /* GPUQ6_FACTS_H */
