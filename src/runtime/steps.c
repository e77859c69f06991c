/*
 * steps.c
 *	  Noticing a thread that is stuck.
 *
 * A step is a task, a request or one part of a loop.  However long a query takes, each
 * of its steps is short, unless a kernel, a compiler or the driver hangs.  Age is counted
 * rather than timed, so a step costs one store, and a suspended machine ages none.
 */
#include "runtime/steps.h"

#include <stddef.h>

typedef struct Watched
{
	atomic_int	   *age;
	struct Watched *next;
} Watched;

_Thread_local atomic_int step_age = STEP_NONE;

static Watched *_Atomic watched;

/* The calling thread must never end. */
void
steps_watch_thread(void)
{
	static _Thread_local Watched own;

	own.age = &step_age;
	while (!atomic_compare_exchange_weak(&watched, &own.next, &own))
		;
}

/* Returns the age of the oldest. */
int
steps_grow_older(void)
{
	int oldest = 0;

	for (const Watched *thread = watched; thread != NULL; thread = thread->next)
	{
		int age = *thread->age;

		if (age != STEP_NONE &&
			atomic_compare_exchange_strong(thread->age, &age, age + 1) && age > oldest)
			oldest = age;
	}
	return oldest;
}
