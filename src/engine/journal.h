/*
 * journal.h
 *	  Keeping the cache up with the WAL.
 */
#ifndef GPUQ6_JOURNAL_H
#define GPUQ6_JOURNAL_H

#include "common/protocol.h"
#include "runtime/pool.h"

typedef struct Waiter
{
	Task	 task;
	uint64_t position;
} Waiter;

extern bool journal_has_reached(uint64_t position);
extern void journal_await(Waiter *waiter);
extern void journal_follow(void);
extern bool journal_note(const WalChanges *changes, size_t size_bytes);

#endif /* GPUQ6_JOURNAL_H */
