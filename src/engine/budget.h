/*
 * budget.h
 *	  Sharing out the device's memory for groups and sides.
 */
#ifndef GPUQ6_BUDGET_H
#define GPUQ6_BUDGET_H

#include "common/protocol.h"
#include "engine/peer.h"

/* What one connection's queries have taken. */
typedef struct Account Account;

/* One allocation.  All zeros is none. */
typedef struct Block
{
	DeviceAddr addr;
	size_t	   size_bytes;
	Account	  *account;
} Block;

extern Account *account_create(void);
extern Account *account_acquire(Account *account);
extern void		account_release(Account *account);

extern void account_forget_refusal(Account *account);
extern bool account_was_refused(Account *account);
extern bool account_await(Account *account, Peer *peer);
extern void account_settle(Account *account);

extern bool block_allocate(Account *account, size_t size_bytes, Block *block,
						   Error *err);
extern void block_free(Block *block);

extern void budget_set_limit(uint64_t limit_bytes);
extern void budget_expire(void);
extern bool budget_was_used_lately(void);
extern void budget_status(EngineStatus *status);

#endif /* GPUQ6_BUDGET_H */
