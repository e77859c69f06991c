/*
 * steps.c
 *	  The HPCG kernels, as steps that either scheduler runs in parts.
 */
#include "bench/scheduler/steps.h"

#include <stdlib.h>

#define STENCIL 27

/* So small that the vectors stay as they are, however often the steps run. */
#define STEP_LENGTH 1e-9

struct Problem
{
	size_t npoints;
	int *columns; /* [point][STENCIL]; a neighbour that is missing has the value zero */
	double *values;
	double *x, *r, *p, *q;
	double	sum; /* the last */
};

#define FOR_EACH_POINT(i) \
	for (size_t i = problem->npoints * part / nparts, \
				end = problem->npoints * (part + 1) / nparts; \
		 i < end; i++)

static void *
allocate(size_t size_bytes)
{
	void *memory = aligned_alloc(4096, size_bytes);

	if (memory == NULL)
		abort();
	return memory;
}

static bool
is_within(int position, int side)
{
	return position >= 0 && position < side;
}

Problem *
problem_create(int side)
{
	size_t	 npoints = (size_t) side * side * side;
	Problem *problem = allocate(4096);

	*problem = (Problem){npoints,
						 allocate(npoints * STENCIL * sizeof(int)),
						 allocate(npoints * STENCIL * sizeof(double)),
						 allocate(npoints * sizeof(double)),
						 allocate(npoints * sizeof(double)),
						 allocate(npoints * sizeof(double)),
						 allocate(npoints * sizeof(double))};
	for (size_t entry = 0; entry < npoints * STENCIL; entry++)
	{
		int	 point = (int) (entry / STENCIL);
		int	 k = (int) (entry % STENCIL);
		int	 x = point % side + k % 3 - 1;
		int	 y = point / side % side + k / 3 % 3 - 1;
		int	 z = point / side / side + k / 9 - 1;
		bool exists = is_within(x, side) && is_within(y, side) && is_within(z, side);

		problem->columns[entry] = exists ? (z * side + y) * side + x : point;
		problem->values[entry] = k == STENCIL / 2 ? STENCIL - 1 : -exists;
	}
	return problem;
}

void
problem_reset(Problem *problem)
{
	problem->sum = 0;
	for (size_t i = 0; i < problem->npoints; i++)
		problem->x[i] = problem->r[i] = problem->p[i] = problem->q[i] =
			(double) (1 + i % 7);
}

void
problem_note_sum(Problem *problem, double sum)
{
	problem->sum = sum;
}

double
problem_checksum(const Problem *problem)
{
	double sum = problem->sum;

	for (size_t i = 0; i < problem->npoints; i++)
		sum += problem->x[i] + problem->r[i] + problem->p[i] + problem->q[i];
	return sum;
}

void
problem_free(Problem *problem)
{
	void *arrays[] = {problem->columns, problem->values, problem->x, problem->r,
					  problem->p,		problem->q,		 problem};

	for (size_t i = 0; i < sizeof(arrays) / sizeof(void *); i++)
		free(arrays[i]);
}

static double
dot(const Problem *problem, int part, int nparts, const double *x, const double *y)
{
	double sum = 0;

	FOR_EACH_POINT(i)
	{
		sum += x[i] * y[i];
	}
	return sum;
}

/* x = a * x + b * y, where b depends on the last sum. */
static double
update(const Problem *problem, int part, int nparts, double *restrict x,
	   const double *restrict y)
{
	double b = problem->sum > 0 ? STEP_LENGTH : -STEP_LENGTH;

	FOR_EACH_POINT(i)
	{
		x[i] = (1 - STEP_LENGTH) * x[i] + b * y[i];
	}
	return 0;
}

static double
multiply(const Problem *problem, int part, int nparts)
{
	FOR_EACH_POINT(i)
	{
		double sum = 0;

		for (size_t entry = i * STENCIL; entry < (i + 1) * STENCIL; entry++)
			sum += problem->values[entry] * problem->p[problem->columns[entry]];
		problem->q[i] = sum;
	}
	return 0;
}

#define DEFINE_STEP(kernel, x, y) \
	static double kernel##_##x##y(const Problem *problem, int part, int nparts) \
	{ \
		return kernel(problem, part, nparts, problem->x, problem->y); \
	}

DEFINE_STEP(dot, p, q)
DEFINE_STEP(dot, r, r)
DEFINE_STEP(update, x, p)
DEFINE_STEP(update, r, q)
DEFINE_STEP(update, p, r)

/* The last is an iteration of conjugate gradients. */
const Chain chains[] = {{"dot", 1, {{dot_pq, .sums = true}}},
						{"update", 1, {{update_xp}}},
						{"matrix", 1, {{multiply}}},
						{"pipeline",
						 6,
						 {{multiply, .is_local = true},
						  {dot_pq, .sums = true},
						  {update_xp, .is_local = true},
						  {update_rq, .is_local = true},
						  {dot_rr, .sums = true},
						  {update_pr}}}};
