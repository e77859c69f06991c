/*
 * expansion.c
 *	  Choosing how a program's joins run, once its sides are known.
 *
 * A row with many matches, as a cell has in the hierarchies of a cube, is expanded in
 * one of three ways: by a loop in its thread; balanced among threads
 * (cuda/join_cuda.cuh); or after the rows have been summed by key (sum_first.c).  The
 * sides have been built by now, so their runs are counted rather than estimated.  The
 * constants come from the cubes of docs/benchmarks.md.
 */
#include "postgres.h"

#include <float.h>

#include "pg/lower/expansion.h"

/* Summing first takes another kernel, which so many saved matches pay for. */
#define SUM_FIRST_GPU_MATCHES 4e6
#define SUM_FIRST_CPU_MATCHES 2e4

/* A group costs about as much as this many rows. */
#define SUM_FIRST_GROUP_ROWS 4

/* Balancing beats even loops of nine matches, so only the shortest are left alone. */
#define MAX_LOOPED_MATCHES 4

/* How many rows the joins of a pipeline make of one that matches in each. */
typedef struct FanOut
{
	double mean;
	double longest;
} FanOut;

static FanOut
fan_out(const Program *program, const IrPipeline *pipeline)
{
	FanOut fan = {1, 1};

	for (int i = 0; i < pipeline->njoins; i++)
	{
		const IrJoin	*join = ir_join(&program->plan, pipeline, i);
		const SideStats *side = &program->sides[join->side]->side;

		if (!gpuq6_join_expands(program, join))
			continue;
		fan.mean *= (double) side->nrows / side->nkeys;
		fan.longest *= side->longest;
	}
	return fan;
}

/* Says whether any join spreads.  Either takes a key that the source alone yields. */
static bool
screen_and_spread(Program *program, const IrPipeline *pipeline, const IrSides *sides,
				  bool balances)
{
	IrSides source = ir_source_sides(pipeline);
	bool	spreads = false;

	for (int i = 0; i < pipeline->njoins; i++)
	{
		IrJoin *join = &program->joins[pipeline->first_join + i];

		if ((sides[join->key] & ~source) != 0)
			continue;
		join->screens = ir_reads_tables(pipeline) &&
						program->sides[join->side]->rel->is_selective &&
						(join->kind == MATCH_EACH || join->kind == MATCH_ANY);
		join->spreads = balances && gpuq6_join_expands(program, join);
		spreads |= join->spreads;
	}
	return spreads;
}

static bool
sums_first(Program *program, Expansion wanted, double nrows, FanOut fan, bool on_gpu)
{
	if (fan.longest == 1 || wanted != EXPANSION_AUTO)
		return fan.longest > 1 && wanted == EXPANSION_SUM_FIRST &&
			   gpuq6_sum_first(program, DBL_MAX);
	return nrows * (fan.mean - 1) >
			   (on_gpu ? SUM_FIRST_GPU_MATCHES : SUM_FIRST_CPU_MATCHES) &&
		   gpuq6_sum_first(program, nrows / SUM_FIRST_GROUP_ROWS);
}

/* Returns the way in which they expand rows; EXPANSION_AUTO if none does. */
Expansion
gpuq6_plan_joins(Program *program, Expansion wanted, bool on_gpu)
{
	double	nrows = program->rel->estimate.nexpanded;
	FanOut	fan = fan_out(program, &program->pipelines[0]);
	bool	has_summed;
	bool	balances;
	bool	spreads = false;
	IrSides sides[IR_MAX_EXPRS];

	if (program->plan.counts.njoins == 0)
		return EXPANSION_AUTO;

	has_summed = sums_first(program, wanted, nrows, fan, on_gpu);
	balances = wanted == EXPANSION_BALANCED || has_summed ||
			   (wanted != EXPANSION_LOOP && fan.longest > MAX_LOOPED_MATCHES);
	ir_find_sides(&program->plan, sides);
	for (int i = 0; i < program->plan.counts.npipelines; i++)
		spreads |= screen_and_spread(program, &program->pipelines[i], sides, balances);

	if (fan.longest == 1 || has_summed)
		return has_summed ? EXPANSION_SUM_FIRST : EXPANSION_AUTO;
	return spreads && on_gpu ? EXPANSION_BALANCED : EXPANSION_LOOP;
}
