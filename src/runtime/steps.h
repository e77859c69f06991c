/*
 * steps.h
 *	  Noticing a thread that is stuck.
 */
#ifndef GPUQ6_RUNTIME_STEPS_H
#define GPUQ6_RUNTIME_STEPS_H

#include <stdatomic.h>

#define STEP_NONE (-1)

/* How many calls of steps_grow_older() this thread's step has lasted. */
extern _Thread_local atomic_int step_age;

/* Also ends the step before. */
static inline void
step_begin(void)
{
	atomic_store_explicit(&step_age, 0, memory_order_relaxed);
}

static inline void
step_end(void)
{
	atomic_store_explicit(&step_age, STEP_NONE, memory_order_relaxed);
}

extern void steps_watch_thread(void);
extern int	steps_grow_older(void);

#endif /* GPUQ6_RUNTIME_STEPS_H */
