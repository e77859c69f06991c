/*
 * aggregates.h
 *	  SQL's aggregates: the cells that each needs, and its value from those.
 */
#ifndef GPUQ6_AGGREGATES_H
#define GPUQ6_AGGREGATES_H

#include "nodes/primnodes.h"

#include "pg/lower/output.h"

/* Every aggregate counts its inputs in its first cell. */
#define COUNT_CELL 0

/* An aggregate while its cells are added. */
typedef struct Aggregation
{
	Program *program;
	Output	*output;
	int		 pipeline;
	bool	 is_grouped;
	Oid		 collation;
	int		 ninputs;
	Value	 inputs[2]; /* computed, and NULL in a row that does not count */
	IrRef	 counts;	/* whether a row does */
} Aggregation;

typedef struct Aggregate
{
	const char *name;

	/*
	 * Adds the cells beyond the count, and fills in the output.  False for other
	 * types.
	 */
	bool (*lower)(Aggregation *aggregation);
	int variety;
} Aggregate;

extern const Aggregate *gpuq6_find_aggregate(Program *program, const Aggref *aggref);
extern bool gpuq6_needs_distinct(const Aggregate *aggregate, const Aggref *aggref);
extern bool gpuq6_only_counts(const Aggregate *aggregate);
extern void gpuq6_lower_aggregate(Aggregation *aggregation, const Aggregate *aggregate,
								  const Aggref *aggref);

/* For statistics.c and spans.c. */
extern int128_t gpuq6_cell_value(const Output *output, const ResultGroup *group,
								 int number);
extern void		gpuq6_add_cell(Aggregation *aggregation, int number, CellKind kind,
							   IrRef input);
extern void		gpuq6_add_display_scale(Aggregation *aggregation, int number);
extern int	 gpuq6_group_display_scale(const Output *output, const ResultGroup *group,
									   int number);
extern int64 gpuq6_group_count(const Output *output, const ResultGroup *group);

#endif /* GPUQ6_AGGREGATES_H */
