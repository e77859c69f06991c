/*
 * facts.h
 *	  What can be proved about each expression from the data's ranges.
 */
#ifndef GPUQ6_FACTS_H
#define GPUQ6_FACTS_H

#include "common/ir.h"
#include "common/segment.h"

/* All that a kernel is told about one column. */
typedef struct ColumnFormat
{
	Summary summary; /* covers every piece that the kernel will see */
	int		width;
} ColumnFormat;

/*
 * A plan, its columns' widths and these facts determine a kernel's source.  They
 * are coarse, so that they seldom change with the data or the arguments.
 */
typedef struct Facts
{
	uint8_t bits;	   /* an integer is computed in 32, 64 or 128; a truth value in 1 */
	bool	nullable;  /* it can be NULL */
	bool	raises;	   /* its own operator can fault */
	bool	may_fault; /* ... or that of an operand */
} Facts;

extern void facts_derive(const IrPlan *plan, const ColumnFormat *formats,
						 const Wide *args, Facts *facts);

#endif /* GPUQ6_FACTS_H */
