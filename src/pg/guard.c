/*
 * guard.c
 *	  Trying what the stock plan might never do, without raising its errors.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/resowner.h"

#include "pg/compat.h"
#include "pg/guard.h"

/* Whether work is under way in a subtransaction. */
static bool guarding;

/* Errors that are about the session rather than the expression. */
static bool
must_rethrow(int sqlerrcode)
{
	return ERRCODE_TO_CATEGORY(sqlerrcode) == ERRCODE_OPERATOR_INTERVENTION ||
		   ERRCODE_TO_CATEGORY(sqlerrcode) == ERRCODE_TRANSACTION_ROLLBACK ||
		   sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE;
}

/* Why nothing can be tried now, or NULL. */
const char *
gpuq6_guard_refusal(void)
{
	/* Otherwise a recursive function would be retried at every level. */
	if (guarding)
		return "a stable expression cannot be tried within another";
	if (!subtransaction_is_allowed())
		return "a stable expression cannot be tried in a parallel query";
	return NULL;
}

/* False if the work raised an error.  It runs in the current memory context. */
bool
gpuq6_try(void (*work)(void *context), void *context)
{
	MemoryContext memory = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(memory);
	guarding = true;
	PG_TRY();
	{
		work(context);
		guarding = false;
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		guarding = false;
		MemoryContextSwitchTo(memory);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(memory);
	CurrentResourceOwner = owner;

	if (error != NULL && must_rethrow(error->sqlerrcode))
		ReThrowError(error);
	return error == NULL;
}
