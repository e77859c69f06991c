/*
 * journal.c
 *	  Keeping the cache up with the WAL.
 *
 * The supervisor reads the WAL on request, and the pages that it lists are struck out
 * of the tables before the position advances.  Queries that are ahead of that position
 * wait, and share one request.
 *
 * LOCKING
 * "lock" guards the variables here, and is taken before the registry's.
 */
#include "engine/journal.h"

#include <pthread.h>

#include "engine/registry.h"
#include "engine/report.h"

/* To load a page again takes as long as to read this much WAL, or a little. */
#define WAL_BYTES_PER_PAGE 4096
#define MIN_WAL_BYTES (64 << 20)

static _Atomic uint64_t noted;
static bool				is_asking;
static TaskList			waiters = STAILQ_HEAD_INITIALIZER(waiters);
static pthread_mutex_t	lock = PTHREAD_MUTEX_INITIALIZER;

bool
journal_has_reached(uint64_t position)
{
	return position <= noted;
}

/* Zero if there is no table that could keep pages. */
static uint64_t
wal_worth_reading(void)
{
	uint64_t nsegments = 0;
	bool	 any = false;
	Table	*table;

	registry_lock();
	LIST_FOREACH(table, &registry, link)
	{
		any |= table->key.file.number != 0;
		nsegments += LIST_EMPTY(&table->pending) ? table->nsegments : table->nbases;
	}
	registry_unlock();
	return any ? nsegments * SEGMENT_PAGES * WAL_BYTES_PER_PAGE + MIN_WAL_BYTES : 0;
}

/* The caller holds the lock.  After a pause the journal starts anew, with a gap. */
static void
ask(void)
{
	Report report = {.type = REPORT_WANTS_WAL, .wal.from = noted};
	Task  *task;

	if (is_asking)
		return;
	report.wal.max_bytes = wal_worth_reading();
	STAILQ_FOREACH(task, &waiters, link)
	{
		report.wal.awaited = op_greater(uint64_t, report.wal.awaited,
										container_of(task, Waiter, task)->position);
	}
	is_asking = report.wal.max_bytes > 0 || report.wal.awaited > 0;
	if (is_asking)
		report_send(&report);
	else
		noted = 0;
}

/* Acts as the one producer of the waiter's task. */
void
journal_await(Waiter *waiter)
{
	pthread_mutex_lock(&lock);
	if (journal_has_reached(waiter->position))
		task_producer_done(&waiter->task);
	else
	{
		STAILQ_INSERT_TAIL(&waiters, &waiter->task, link);
		ask();
	}
	pthread_mutex_unlock(&lock);
}

/* Called now and then, so that little is left for queries, and none is recycled. */
void
journal_follow(void)
{
	pthread_mutex_lock(&lock);
	ask();
	pthread_mutex_unlock(&lock);
}

static void
strike(const Change *change)
{
	Table *table;

	if (change->file.number == 0)
	{
		LIST_FOREACH(table, &registry, link)
		{
			if (table->key.file.database == change->file.database)
				table_forget(table);
		}
	}
	else if ((table = registry_find(&change->file)) == NULL)
		return;
	else if (change->block == ALL_BLOCKS)
		table_forget(table);
	else
		table_strike(table, change->block);
}

static void
strike_all(const WalChanges *changes)
{
	Table *table;

	for (table = LIST_FIRST(&registry); changes->is_gap && table != NULL;
		 table = LIST_NEXT(table, link))
		table_miss_changes(table, changes->position);
	for (uint32_t i = 0; i < changes->count; i++)
		strike(&changes->changes[i]);
}

static void
release_waiters(void)
{
	TaskList all = STAILQ_HEAD_INITIALIZER(all);

	STAILQ_CONCAT(&all, &waiters);
	while (!STAILQ_EMPTY(&all))
	{
		Task *task = STAILQ_FIRST(&all);

		STAILQ_REMOVE_HEAD(&all, link);
		if (journal_has_reached(container_of(task, Waiter, task)->position))
			task_producer_done(task);
		else
			STAILQ_INSERT_TAIL(&waiters, task, link);
	}
}

/* False if they are malformed. */
bool
journal_note(const WalChanges *changes, size_t size_bytes)
{
	if (size_bytes != offsetof(WalChanges, changes) + changes->count * sizeof(Change))
		return false;
	registry_lock();
	strike_all(changes);
	registry_unlock();

	pthread_mutex_lock(&lock);
	noted = changes->position;
	is_asking = false;
	release_waiters();
	if (changes->has_more || !STAILQ_EMPTY(&waiters))
		ask();
	pthread_mutex_unlock(&lock);
	return true;
}
