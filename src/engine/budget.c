/*
 * budget.c
 *	  Sharing out the device's memory for groups and sides.
 *
 * What a query will need is known only as it runs.  So it takes what it can, and if
 * others have too much it is REFUSED.  Its backend then gives up all that it holds,
 * waits in line until twice as much is free, and starts over with that reserved.
 * Nobody waits while holding memory, so there is no deadlock.  At worst the reservation
 * doubles until it is the whole limit; the query then runs alone, and may have all that
 * the device has.
 *
 * An account that is small is not charged, so that it never waits behind a large one.
 *
 * LOCKING
 * "lock" guards the variables here and all accounts.
 */
#include "engine/budget.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "common/clock.h"
#include "device/device.h"

#define SMALL_SHARE 256

/* Whoever has the memory may be waiting for a lock of one who is in line. */
#define MAX_STANDSTILL_NS (60 * NS_PER_SECOND)

#define LATELY_NS (30 * NS_PER_SECOND)

struct Account
{
	RefCount refs;
	uint64_t used_bytes;
	uint64_t reserved_bytes;
	uint64_t charged_bytes;
	uint64_t wanted_bytes; /* zero unless it has been refused */
	Peer	*waiter;	   /* while it is in line */
	TAILQ_ENTRY(Account) link;
};

static uint64_t limit_bytes;
static uint64_t used_bytes;
static uint64_t charged_bytes;
static uint64_t nwaiting;
static uint64_t last_used_ns;
static uint64_t line_moved_ns;
static TAILQ_HEAD(, Account) line = TAILQ_HEAD_INITIALIZER(line);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

Account *
account_create(void)
{
	Account *account = calloc(1, sizeof(Account));

	if (account != NULL)
		atomic_init(&account->refs, 1);
	return account;
}

Account *
account_acquire(Account *account)
{
	ref_acquire(&account->refs);
	return account;
}

/* Accepts NULL.  The account must have been settled since it last waited. */
void
account_release(Account *account)
{
	if (account != NULL && ref_release(&account->refs))
		free(account);
}

static uint64_t
charge_for(const Account *account, uint64_t size_bytes)
{
	return op_greater(uint64_t, size_bytes > limit_bytes / SMALL_SHARE ? size_bytes : 0,
					  account->reserved_bytes);
}

static void
update_charge(Account *account)
{
	charged_bytes -= account->charged_bytes;
	account->charged_bytes = charge_for(account, account->used_bytes);
	charged_bytes += account->charged_bytes;
}

static bool
has_room(const Account *account, uint64_t size_bytes)
{
	uint64_t of_others = charged_bytes - account->charged_bytes;

	return of_others == 0 || of_others + size_bytes <= limit_bytes;
}

static void
leave_line(Account *account)
{
	TAILQ_REMOVE(&line, account, link);
	nwaiting--;
	peer_release(account->waiter);
	account->waiter = NULL;
}

/* The reply is short, and so does not block. */
static void
answer_first(uint64_t is_admitted)
{
	Account *account = TAILQ_FIRST(&line);

	account->reserved_bytes = is_admitted ? account->wanted_bytes : 0;
	account->wanted_bytes = 0;
	update_charge(account);
	peer_reply(account->waiter, MSG_ADMIT, &is_admitted, sizeof(is_admitted), NULL, 0);
	leave_line(account);
	line_moved_ns = clock_ns();
}

static void
admit_waiting(void)
{
	while (!TAILQ_EMPTY(&line) &&
		   has_room(TAILQ_FIRST(&line), TAILQ_FIRST(&line)->wanted_bytes))
		answer_first(true);
}

/* For a new query, since the last may have ended for another reason. */
void
account_forget_refusal(Account *account)
{
	pthread_mutex_lock(&lock);
	if (account->waiter == NULL)
		account->wanted_bytes = 0;
	pthread_mutex_unlock(&lock);
}

bool
account_was_refused(Account *account)
{
	bool refused;

	pthread_mutex_lock(&lock);
	refused = account->wanted_bytes > 0;
	pthread_mutex_unlock(&lock);
	return refused;
}

/* Replies when there is room.  False if the account has no reason to wait. */
bool
account_await(Account *account, Peer *peer)
{
	bool in_turn;

	pthread_mutex_lock(&lock);
	in_turn = account->wanted_bytes > 0 && account->waiter == NULL;
	if (in_turn)
	{
		account->waiter = peer_acquire(peer);
		account->reserved_bytes = 0;
		update_charge(account);
		if (nwaiting++ == 0)
			line_moved_ns = clock_ns();
		TAILQ_INSERT_TAIL(&line, account, link);
		admit_waiting();
	}
	pthread_mutex_unlock(&lock);
	return in_turn;
}

/* Gives up its reservation, and its place in line. */
void
account_settle(Account *account)
{
	pthread_mutex_lock(&lock);
	if (account->waiter != NULL)
		leave_line(account);
	account->reserved_bytes = account->wanted_bytes = 0;
	update_charge(account);
	admit_waiting();
	pthread_mutex_unlock(&lock);
}

/* Only one that has begun may pass those in line, since it will soon make room. */
static bool
take(Account *account, size_t size_bytes, Error *err)
{
	uint64_t total_bytes = account->used_bytes + size_bytes;
	uint64_t charge = charge_for(account, total_bytes);

	/* The host would promise the cpu device more than it has. */
	if (total_bytes > op_greater(uint64_t, device.memory_bytes, limit_bytes))
		return error_set(err, "the query needs more memory than the device has");
	if (charge > account->charged_bytes &&
		(!has_room(account, charge) || (account->charged_bytes == 0 && nwaiting > 0)))
	{
		account->wanted_bytes =
			op_greater(uint64_t, account->wanted_bytes,
					   op_lesser(uint64_t, 2 * charge, limit_bytes));
		return error_set(err, "other queries have the device's memory");
	}
	account->used_bytes = total_bytes;
	used_bytes += size_bytes;
	update_charge(account);
	last_used_ns = clock_ns();
	return true;
}

bool
block_allocate(Account *account, size_t size_bytes, Block *block, Error *err)
{
	bool ok;

	*block = (Block){0};
	pthread_mutex_lock(&lock);
	ok = take(account, size_bytes, err);
	pthread_mutex_unlock(&lock);
	if (!ok)
		return false;
	*block = (Block){0, size_bytes, account_acquire(account)};
	if (device.allocate(size_bytes, &block->addr, err))
		return true;
	block_free(block);
	return false;
}

/* No kernel may be using it. */
void
block_free(Block *block)
{
	if (block->account == NULL)
		return;
	device.release(block->addr);
	pthread_mutex_lock(&lock);
	block->account->used_bytes -= block->size_bytes;
	used_bytes -= block->size_bytes;
	update_charge(block->account);
	admit_waiting();
	pthread_mutex_unlock(&lock);
	account_release(block->account);
	*block = (Block){0};
}

/* It must be above zero. */
void
budget_set_limit(uint64_t new_limit_bytes)
{
	pthread_mutex_lock(&lock);
	limit_bytes = new_limit_bytes;
	admit_waiting();
	pthread_mutex_unlock(&lock);
}

/* Called now and then.  Turns away those in a line that stands still. */
void
budget_expire(void)
{
	pthread_mutex_lock(&lock);
	if (clock_ns() - line_moved_ns > MAX_STANDSTILL_NS)
	{
		while (nwaiting > 0)
			answer_first(false);
	}
	pthread_mutex_unlock(&lock);
}

/* Large blocks are slow to get from the system, so their memory is kept for a while. */
bool
budget_was_used_lately(void)
{
	bool lately;

	pthread_mutex_lock(&lock);
	lately = last_used_ns != 0 && last_used_ns + LATELY_NS > clock_ns();
	pthread_mutex_unlock(&lock);
	return lately;
}

void
budget_status(EngineStatus *status)
{
	pthread_mutex_lock(&lock);
	status->work_bytes = used_bytes;
	status->work_limit_bytes = limit_bytes;
	status->nwaiting = nwaiting;
	pthread_mutex_unlock(&lock);
}
