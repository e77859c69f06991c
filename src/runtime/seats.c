/*
 * seats.c
 *	  The places in the pool where long work runs.
 *
 * A seat is a queue of tasks, which one thread at a time serves.  There are fewer seats
 * than threads, so however much long work there is, some threads are left for requests.
 *
 * A thread may stay in its seat for a moment after the last task.  Handing it the next
 * then takes one atomic operation rather than a wake-up, and finds its caches warm.
 */
#include "runtime/seats.h"

#include <sched.h>
#include <stdlib.h>

#include "common/clock.h"

/*
 * A waiting thread looks this often before it lets others have its core.  With 256, steps
 * of some microseconds took a fifth to two thirds longer on 16 virtual cores.
 */
#define LOOKS_PER_YIELD 4096

/* Leaves the core's other hardware thread its full speed. */
#ifdef __x86_64__
#define relax() __builtin_ia32_pause()
#else
#define relax() ((void) 0)
#endif

typedef struct Seat
{
	/* Tasks, the latest first, down to NULL if a thread is here or else to "serve". */
	_Alignas(CACHE_LINE_BYTES) Task *_Atomic arrivals;
	_Alignas(CACHE_LINE_BYTES) Task serve;
	Task *next; /* those that its thread has taken, in order */
} Seat;

static Seat *seats;
static int	 nseats;
static bool	 may_spin;

static _Thread_local Seat *own;

#define LATER(task) STAILQ_NEXT(task, link)

static bool
has_arrivals(Seat *seat)
{
	return atomic_load_explicit(&seat->arrivals, memory_order_relaxed) != NULL;
}

static void
spin_for_arrivals(Seat *seat)
{
	for (uint64_t deadline_ns = 0;; sched_yield())
	{
		for (int i = 0; i < LOOKS_PER_YIELD; i++)
		{
			if (has_arrivals(seat))
				return;
			relax();
		}
		if (deadline_ns == 0)
			deadline_ns = clock_ns() + BRIEF_POLL_NS;
		else if (clock_ns() > deadline_ns)
			return;
	}
}

/* False if there are none, and the thread has left the seat. */
static bool
take_arrivals(Seat *seat)
{
	Task *task = NULL;

	if (may_spin)
		spin_for_arrivals(seat);
	if (!has_arrivals(seat) &&
		atomic_compare_exchange_strong(&seat->arrivals, &task, &seat->serve))
		return false;
	task = atomic_exchange(&seat->arrivals, NULL);
	while (task != NULL && task != &seat->serve)
	{
		Task *earlier = LATER(task);

		LATER(task) = seat->next;
		seat->next = task;
		task = earlier;
	}
	return true;
}

static void
serve(Task *own_task)
{
	own = container_of(own_task, Seat, serve);
	while (own->next != NULL || take_arrivals(own))
	{
		Task *task = own->next;

		own->next = LATER(task);
		pool_run(task);
	}
	own = NULL;
}

/* The pool must have more threads.  "spin" says that each seat has a core to itself. */
bool
seats_create(int count, bool spin, Error *err)
{
	seats = aligned_alloc(CACHE_LINE_BYTES, count * sizeof(Seat));
	if (seats == NULL)
		return error_no_memory(err);
	for (int i = 0; i < count; i++)
		seats[i] = (Seat){.arrivals = &seats[i].serve};
	nseats = count;
	may_spin = spin;
	return true;
}

int
seats_count(void)
{
	return nseats;
}

/* For a task that is ready.  Never runs it at once. */
void
seat_submit(int number, Task *task)
{
	Seat *seat = &seats[number];
	Task *latest = NULL;

	do
		LATER(task) = latest;
	while (!atomic_compare_exchange_weak(&seat->arrivals, &latest, task));
	if (latest == &seat->serve)
	{
		task_init(&seat->serve, serve);
		pool_enqueue(&seat->serve);
	}
}

/* The one that this thread is in, or NO_SEAT. */
int
seat_own(void)
{
	return own != NULL ? (int) (own - seats) : NO_SEAT;
}

/* Whether a task waits for the one that this thread is in. */
bool
seat_is_wanted(void)
{
	return own->next != NULL || has_arrivals(own);
}
