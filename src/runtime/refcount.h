/*
 * refcount.h
 *	  Counting the owners of a shared object.
 */
#ifndef GPUQ6_REFCOUNT_H
#define GPUQ6_REFCOUNT_H

#include <stdatomic.h>
#include <stdbool.h>

typedef atomic_int RefCount;

static inline void
ref_acquire(RefCount *count)
{
	atomic_fetch_add_explicit(count, 1, memory_order_relaxed);
}

/* True for the last owner, who then sees all that the others wrote. */
static inline bool
ref_release(RefCount *count)
{
	return atomic_fetch_sub_explicit(count, 1, memory_order_acq_rel) == 1;
}

/* The structure of which "pointer" is the given member. */
#define container_of(pointer, Type, member) \
	((Type *) ((char *) (pointer) - __builtin_offsetof(Type, member)))

#endif /* GPUQ6_REFCOUNT_H */
