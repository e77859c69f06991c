/*
 * main.c
 *	  The engine's ready-count tasks beside OpenMP's fork-join loops, on the same steps.
 *
 * Both split each step into one part for each core.  Prints a line for each size and
 * chain: the points on a side, the chain, and the median nanoseconds with tasks and
 * with OpenMP.
 */
#include <math.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench/scheduler/steps.h"
#include "common/clock.h"
#include "common/process.h"
#include "runtime/seats.h"

#define ROUNDS 15
#define ROUND_NS 40000000
#define MIN_REPEATS 5

/* Until the system has spread the threads over the cores, and their caches are warm. */
#define UNTIMED_SHARE 2

/* Lets the other's threads stop spinning. */
#define PAUSE_US 30000

typedef struct Part
{
	_Alignas(CACHE_LINE_BYTES) Task task;
	int	   step;
	double sum;
} Part;

static Problem	   *problem;
static const Chain *chain;
static int			nparts;
static Part		   *parts;
static sem_t		done;

/* Its producers are the parts of a step that is not local. */
static struct
{
	_Alignas(CACHE_LINE_BYTES) Task task;
	int		 nrepeats; /* left */
	int		 ntimed;   /* of those */
	uint64_t start_ns;
	uint64_t end_ns;
} reduction;

static void
run_part(Task *task)
{
	Part	   *part = container_of(task, Part, task);
	const Step *step = &chain->steps[part->step];

	part->sum = step->run(problem, (int) (part - parts), nparts);
	part->step = (part->step + 1) % chain->nsteps;
	task_init(task, run_part);
	task_producer_done(step->is_local ? task : &reduction.task);
}

static void
start_parts(void)
{
	atomic_init(&reduction.task.producers, nparts);
	for (int i = 1; i <= nparts; i++)
	{
		int seat = (seat_own() + i) % nparts;

		seat_submit(seat, &parts[seat].task);
	}
}

static void
reduce(Task *task)
{
	int next = parts[seat_own()].step;

	if (chain->steps[(next + chain->nsteps - 1) % chain->nsteps].sums)
	{
		double sum = 0;

		for (int i = 0; i < nparts; i++)
			sum += parts[i].sum;
		problem_note_sum(problem, sum);
	}
	if (next == 0 && --reduction.nrepeats == reduction.ntimed)
		reduction.start_ns = clock_ns();
	if (reduction.nrepeats > 0)
		start_parts();
	else
	{
		reduction.end_ns = clock_ns();
		sem_post(&done);
	}
}

static uint64_t
time_tasks(int nrepeats)
{
	reduction.task.run = reduce;
	reduction.nrepeats = nrepeats + nrepeats / UNTIMED_SHARE;
	reduction.ntimed = nrepeats;
	for (int i = 0; i < nparts; i++)
		parts[i] = (Part){.task.run = run_part};
	start_parts();
	sem_wait(&done);
	return reduction.end_ns - reduction.start_ns;
}

static void
fork_and_join(const Step *step)
{
	double sum = 0;

	if (step->sums)
	{
#pragma omp parallel for schedule(static) num_threads(nparts) reduction(+ : sum)
		for (int part = 0; part < nparts; part++)
			sum += step->run(problem, part, nparts);
		problem_note_sum(problem, sum);
		return;
	}
#pragma omp parallel for schedule(static) num_threads(nparts)
	for (int part = 0; part < nparts; part++)
		step->run(problem, part, nparts);
}

static uint64_t
time_openmp(int nrepeats)
{
	uint64_t start_ns = 0;

	for (int repeat = -nrepeats / UNTIMED_SHARE; repeat < nrepeats; repeat++)
	{
		if (repeat == 0)
			start_ns = clock_ns();
		for (int step = 0; step < chain->nsteps; step++)
			fork_and_join(&chain->steps[step]);
	}
	return clock_ns() - start_ns;
}

static _Noreturn void
die(const char *message)
{
	fprintf(stderr, "scheduler-bench: %s\n", message);
	exit(EXIT_FAILURE);
}

static int
compare_times(const void *a, const void *b)
{
	return (*(const double *) a > *(const double *) b) -
		   (*(const double *) a < *(const double *) b);
}

static void
compare(int side)
{
	uint64_t (*const timers[2])(int) = {time_tasks, time_openmp};
	double times[2][ROUNDS];
	double checksums[2];
	int	   nrepeats;

	problem_reset(problem);
	nrepeats = MIN_REPEATS +
			   (int) ((uint64_t) ROUND_NS * MIN_REPEATS / time_openmp(MIN_REPEATS));
	for (int turn = 0; turn < 2 * ROUNDS; turn++)
	{
		problem_reset(problem);
		usleep(PAUSE_US);
		times[turn % 2][turn / 2] = (double) timers[turn % 2](nrepeats) / nrepeats;
		checksums[turn % 2] = problem_checksum(problem);
	}
	if (!(fabs(checksums[0] / checksums[1] - 1) < 1e-12))
		die("the results differ");
	qsort(times[0], ROUNDS, sizeof(double), compare_times);
	qsort(times[1], ROUNDS, sizeof(double), compare_times);
	printf("%d %s %.0f %.0f\n", side, chain->name, times[0][ROUNDS / 2],
		   times[1][ROUNDS / 2]);
}

static bool
succeed(Error *err)
{
	return true;
}

int
main(void)
{
	Error err;

	nparts = host_cores();
	parts = aligned_alloc(CACHE_LINE_BYTES, nparts * sizeof(Part));
	sem_init(&done, 0, 0);
	if (parts == NULL)
		die("out of memory");
	if (!seats_create(nparts, true, &err) ||
		!pool_start(nparts + 1, false, succeed, &err))
		die(err.message);

	for (int side = 16; side <= 128; side *= 2)
	{
		problem = problem_create(side);
		for (chain = chains; chain < chains + sizeof(chains) / sizeof(Chain); chain++)
			compare(side);
		problem_free(problem);
	}
	return EXIT_SUCCESS;
}
