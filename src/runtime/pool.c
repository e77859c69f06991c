/*
 * pool.c
 *	  The standing threads, and the tasks and descriptors that give them work.
 *
 * There is no scheduler thread.  Every thread waits on the same epoll set, which
 * holds the watched descriptors and a semaphore that counts the ready queue.
 *
 * The first task that a thread makes ready stays with that thread and runs next.
 * So a chain from request through kernel to reply costs one wake-up, and only
 * work that can run beside it is handed to others.  In return, a task or watch
 * must not block for long after making a task ready.
 *
 * LOCKING
 * queue_lock guards the ready queue, and is never held with another lock taken
 * after it.
 */
#include "runtime/pool.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "common/clock.h"
#include "runtime/steps.h"

/* How a new thread tells pool_start() whether it can work. */
typedef struct Startup
{
	bool (*thread_init)(Error *err);
	Error *err;
	bool   ok;
	sem_t  done;
} Startup;

static int			   epoll_fd;
static bool			   may_poll;
static int			   queue_semaphore;
static TaskList		   queue = STAILQ_HEAD_INITIALIZER(queue);
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;

static _Thread_local bool  in_pool;
static _Thread_local Task *next_task;

void
task_init(Task *task, void (*run)(Task *task))
{
	task->run = run;
	atomic_init(&task->producers, 1);
}

/* The caller must itself be an unfinished producer, or act for one. */
void
task_add_producer(Task *task)
{
	ref_acquire(&task->producers);
}

/* Never runs the task at once, so the caller may hold locks. */
void
task_producer_done(Task *task)
{
	if (!ref_release(&task->producers))
		return;
	if (in_pool && next_task == NULL)
		next_task = task;
	else
		pool_enqueue(task);
}

/* Leaves a task that is ready to whichever thread is free. */
void
pool_enqueue(Task *task)
{
	pthread_mutex_lock(&queue_lock);
	STAILQ_INSERT_TAIL(&queue, task, link);
	pthread_mutex_unlock(&queue_lock);
	eventfd_write(queue_semaphore, 1);
}

/* Removes the first task from a producer's list, and says that it is done. */
void
task_list_release_first(TaskList *tasks)
{
	Task *task = STAILQ_FIRST(tasks);

	STAILQ_REMOVE_HEAD(tasks, link);
	task_producer_done(task);
}

/* NULL if another thread was quicker. */
static Task *
dequeue(void)
{
	eventfd_t one;
	Task	 *task;

	if (eventfd_read(queue_semaphore, &one) < 0)
		return NULL;
	pthread_mutex_lock(&queue_lock);
	task = STAILQ_FIRST(&queue);
	STAILQ_REMOVE_HEAD(&queue, link);
	pthread_mutex_unlock(&queue_lock);
	return task;
}

/* At most one thread polls at a time, and it gives way to any other work. */
static bool
poll_briefly(struct epoll_event *event)
{
	static atomic_flag polling = ATOMIC_FLAG_INIT;
	uint64_t		   deadline_ns;
	int				   nevents;

	if (!may_poll || atomic_flag_test_and_set(&polling))
		return false;
	deadline_ns = clock_ns() + BRIEF_POLL_NS;
	while ((nevents = epoll_wait(epoll_fd, event, 1, 0)) == 0 &&
		   clock_ns() < deadline_ns)
		sched_yield();
	atomic_flag_clear(&polling);
	return nevents == 1;
}

static void
run_task(Task *task)
{
	step_begin();
	task->run(task);
}

/* Runs the task, unless it is NULL, and then those that stay with this thread. */
void
pool_run(Task *task)
{
	if (task != NULL)
		run_task(task);
	while ((task = next_task) != NULL)
	{
		next_task = NULL;
		run_task(task);
	}
}

static void
work_once(void)
{
	struct epoll_event event;
	Watch			  *watch;

	step_end();
	if (!poll_briefly(&event) && epoll_wait(epoll_fd, &event, 1, -1) != 1)
		return;
	step_begin();
	watch = event.data.ptr;
	while (watch != NULL && !atomic_exchange(&watch->is_let_go, false))
		sched_yield();
	if (watch != NULL)
		watch->ready(watch);
	pool_run(watch == NULL ? dequeue() : NULL);
}

static void *
thread_main(void *argument)
{
	Startup *startup = argument;

	in_pool = startup->ok = startup->thread_init(startup->err);
	sem_post(&startup->done);
	if (in_pool)
		steps_watch_thread();
	while (in_pool)
		work_once();
	return NULL;
}

static bool
start_thread(Startup *startup)
{
	pthread_t thread;
	int		  code = pthread_create(&thread, NULL, thread_main, startup);

	if (code != 0)
		return error_set(startup->err, "could not start a thread: %s", strerror(code));
	pthread_detach(thread);
	while (sem_wait(&startup->done) < 0)
		;
	return startup->ok;
}

/*
 * Returns when every thread has run "thread_init".  They never end.  "polls" says
 * that cores are free to wait for work a little without sleeping.
 */
bool
pool_start(int nthreads, bool polls, bool (*thread_init)(Error *err), Error *err)
{
	struct epoll_event event = {.events = EPOLLIN};
	Startup			   startup = {.thread_init = thread_init, .err = err, .ok = true};

	may_poll = polls;
	epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	queue_semaphore = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE);
	if (epoll_fd < 0 || queue_semaphore < 0 ||
		epoll_ctl(epoll_fd, EPOLL_CTL_ADD, queue_semaphore, &event) < 0)
		return error_set(err, "could not create the thread pool: %s", strerror(errno));

	sem_init(&startup.done, 0, 0);
	while (nthreads > 0 && start_thread(&startup))
		nthreads--;
	sem_destroy(&startup.done);
	return nthreads == 0;
}

/* Another thread may be in watch->ready() before this returns. */
bool
pool_watch(Watch *watch)
{
	struct epoll_event event = {.events = EPOLLIN | EPOLLONESHOT, .data.ptr = watch};
	int				   operation = watch->is_known ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;

	watch->is_known = true;
	if (epoll_ctl(epoll_fd, operation, watch->fd, &event) < 0)
		return false;
	watch->is_let_go = true;
	return true;
}
