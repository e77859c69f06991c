/*
 * expansion.h
 *	  Choosing how a program's joins run, once its sides are known.
 */
#ifndef GPUQ6_EXPANSION_H
#define GPUQ6_EXPANSION_H

#include "pg/lower/program.h"
#include "pg/settings.h"

extern Expansion gpuq6_plan_joins(Program *program, Expansion wanted, bool on_gpu);

/* In sum_first.c. */
extern bool gpuq6_sum_first(Program *program, double max_groups);

/* Whether a row can come out of the join many times. */
static inline bool
gpuq6_join_expands(const Program *program, const IrJoin *join)
{
	const SideStats *side = &program->sides[join->side]->side;

	return side->longest > 1 &&
		   (join->kind == MATCH_EACH || join->kind == MATCH_EACH_OR_NULL);
}

#endif /* GPUQ6_EXPANSION_H */
