/*
 * loop.c
 *	  Work that comes in numbered parts, shared among the seats.
 *
 * Each lane is a task that takes the next part until none is left.  Between parts it
 * gives way to others that want its seat, so loops take turns however long they are.
 *
 * The first lane begins in the caller's thread.  The loop waits only for lanes that
 * have JOINED it, and one that gets its seat too late does not.  So a short loop runs
 * alone if the seats are taken, rather than wait for them.
 */
#include "runtime/loop.h"

#include <sched.h>
#include <stdlib.h>

#include "common/clock.h"
#include "runtime/seats.h"
#include "runtime/steps.h"

/* After this long, the first lane leaves its thread to the pool and takes a seat. */
#define UNSEATED_NS 2000000

typedef struct Lane
{
	Task		 task;
	struct Loop *loop;
	int			 seat;
	bool		 has_joined;
} Lane;

typedef struct Loop
{
	LoopBody		 body;
	Task			*consumer; /* NULL if the caller waits */
	RefCount		 refs;	   /* one for each lane */
	atomic_int		 njoined;
	_Atomic uint64_t next_part;
	Lane			 lanes[];
} Loop;

static void
loop_release(Loop *loop)
{
	if (ref_release(&loop->refs))
		free(loop);
}

static bool
join(Lane *lane)
{
	Loop *loop = lane->loop;
	int	  count = loop->njoined;

	while (!lane->has_joined && count > 0 && loop->next_part < loop->body.nparts)
		lane->has_joined =
			atomic_compare_exchange_weak(&loop->njoined, &count, count + 1);
	return lane->has_joined;
}

static void
leave(Lane *lane)
{
	Loop *loop = lane->loop;

	if (loop->body.end_lane != NULL)
		loop->body.end_lane(loop->body.argument, (int) (lane - loop->lanes));
	lane->has_joined = false;
	if (--loop->njoined > 0 || loop->consumer == NULL)
		return;

	/* What follows may compile, or wait for a client, and must not do so in a seat. */
	if (seat_own() == NO_SEAT)
		task_producer_done(loop->consumer);
	else if (ref_release(&loop->consumer->producers))
		pool_enqueue(loop->consumer);
}

/* False if none was left. */
static bool
run_next_part(Lane *lane)
{
	Loop	*loop = lane->loop;
	uint64_t part = loop->next_part++;

	if (part >= loop->body.nparts)
		return false;
	step_begin();
	loop->body.run_part(loop->body.argument, (int) (lane - loop->lanes), part);
	return true;
}

/* True if it should give way, and false if no part is left. */
static bool
run_parts(Lane *lane)
{
	uint64_t start_ns = clock_ns();

	while (run_next_part(lane))
	{
		if (lane->loop->next_part < lane->loop->body.nparts &&
			(seat_own() != NO_SEAT ? seat_is_wanted()
								   : clock_ns() - start_ns > UNSEATED_NS))
			return true;
	}
	return false;
}

/* A caller that waits may be in a seat, so it must not wait for one that needs that. */
static void
run_lane(Task *task)
{
	Lane *lane = container_of(task, Lane, task);
	bool  gives_way = join(lane) && run_parts(lane);

	if (lane->has_joined && (!gives_way || lane->loop->consumer == NULL))
		leave(lane);
	if (gives_way)
		seat_submit(lane->seat, task);
	else
		loop_release(lane->loop);
}

/* Sets all lanes but the first going.  NULL if there is no memory. */
static Loop *
loop_create(const LoopBody *body, Task *consumer)
{
	static atomic_uint turn;
	int				   nlanes =
		   body->nparts < (uint64_t) body->nlanes ? (int) body->nparts : body->nlanes;
	unsigned first = seat_own() != NO_SEAT ? (unsigned) seat_own() : turn++;
	Loop	*loop = nlanes > 0 ? malloc(sizeof(Loop) + nlanes * sizeof(Lane)) : NULL;

	if (loop == NULL)
		return NULL;
	*loop = (Loop){*body, consumer, .refs = nlanes, .njoined = 1};
	for (int i = 0; i < nlanes; i++)
	{
		loop->lanes[i] = (Lane){.task.run = run_lane,
								.loop = loop,
								.seat = (int) ((first + i) % seats_count()),
								.has_joined = i == 0};
		if (i > 0)
			seat_submit(loop->lanes[i].seat, &loop->lanes[i].task);
	}
	return loop;
}

static void
run_alone(const LoopBody *body)
{
	for (uint64_t part = 0; part < body->nparts; part++)
		body->run_part(body->argument, 0, part);
	if (body->end_lane != NULL)
		body->end_lane(body->argument, 0);
}

/* Takes the caller's place as a producer of "consumer", and runs some parts at once. */
void
loop_start(const LoopBody *body, Task *consumer)
{
	Loop *loop = loop_create(body, consumer);

	if (loop != NULL)
		run_lane(&loop->lanes[0].task);
	else
	{
		run_alone(body);
		task_producer_done(consumer);
	}
}

/*
 * Returns when all parts are done.  Those should be short; a lane may end repeatedly.
 */
void
loop_run(const LoopBody *body)
{
	Loop *loop = body->nparts > 1 ? loop_create(body, NULL) : NULL;

	if (loop == NULL)
	{
		run_alone(body);
		return;
	}
	while (run_next_part(&loop->lanes[0]))
		;
	leave(&loop->lanes[0]);
	while (loop->njoined > 0)
		sched_yield();
	loop_release(loop);
}
