/*
 * pool.h
 *	  The standing threads, and the tasks and descriptors that give them work.
 */
#ifndef GPUQ6_POOL_H
#define GPUQ6_POOL_H

#include <sys/queue.h>

#include "common/error.h"
#include "runtime/refcount.h"

/* Adjacent lines are fetched in pairs. */
#define CACHE_LINE_BYTES 128

/*
 * A task runs once, when it has no unfinished producer left.  It starts with
 * one, its creator.  Its memory is its owner's, and "run" may free it.
 */
typedef struct Task
{
	void (*run)(struct Task *task);
	RefCount producers;
	STAILQ_ENTRY(Task) link; /* in the ready queue, or in a list of its producer's */
} Task;

typedef STAILQ_HEAD(TaskList, Task) TaskList;

/* "ready" is called when the descriptor is readable, once for each pool_watch(). */
typedef struct Watch
{
	void (*ready)(struct Watch *watch);
	int			fd;
	bool		is_known;  /* to the pool */
	atomic_bool is_let_go; /* by the thread that called pool_watch() */
} Watch;

extern void task_init(Task *task, void (*run)(Task *task));
extern void task_add_producer(Task *task);
extern void task_producer_done(Task *task);
extern void task_list_release_first(TaskList *tasks);

extern bool pool_start(int nthreads, bool polls, bool (*thread_init)(Error *err),
					   Error *err);
extern void pool_enqueue(Task *task);
extern void pool_run(Task *task);
extern bool pool_watch(Watch *watch);

#endif /* GPUQ6_POOL_H */
