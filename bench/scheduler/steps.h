/*
 * steps.h
 *	  The HPCG kernels, as steps that either scheduler runs in parts.
 */
#ifndef GPUQ6_BENCH_STEPS_H
#define GPUQ6_BENCH_STEPS_H

#include <stdbool.h>

#define MAX_STEPS 6

typedef struct Problem Problem;

typedef struct Step
{
	/* Returns its share of a sum, or zero. */
	double (*run)(const Problem *problem, int part, int nparts);
	bool sums;
	bool is_local; /* the next step needs only the same part of this one */
} Step;

/* The last step is not local. */
typedef struct Chain
{
	const char *name;
	int			nsteps;
	Step		steps[MAX_STEPS];
} Chain;

extern const Chain chains[4];

extern Problem *problem_create(int side);
extern void		problem_reset(Problem *problem);
extern void		problem_note_sum(Problem *problem, double sum);
extern double	problem_checksum(const Problem *problem);
extern void		problem_free(Problem *problem);

#endif /* GPUQ6_BENCH_STEPS_H */
