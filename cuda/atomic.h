/*
 * atomic.h
 *	  Changing the words of a table of groups.
 *
 * All threads of a GPU share a table.  On the host each has a table to itself, so
 * there these are plain operations.  Those that return a value return the old one.
 */
#ifndef GPUQ6_ATOMIC_H
#define GPUQ6_ATOMIC_H

#ifndef GPUQ6_KERNEL
#include "cuda/abi.h"
#endif

#ifdef __CUDACC_RTC__

#define word_add(word, value) atomicAdd(word, (uint64_t) (value))
#define word_add_float(word, value) atomicAdd((double *) (word), value)
#define word_max(word, value) atomicMax(word, value)
#define word_or(word, value) atomicOr(word, (uint64_t) (value))
#define word_claim(word, value) atomicCAS(word, 0ULL, (uint64_t) (value))
#define word_store(word, value) atomicExch(word, (uint64_t) (value))
#define word_fence() __threadfence()

/* An ordinary load may yield an old value from the multiprocessor's own cache. */
#define FRESH(word) (*(volatile uint64_t *) (word))

#define count_in_bin(bins, bin) atomicAdd(&(bins)[bin], 1u)

/* word_add() without a result, which would take up the way back from global memory. */
ROW_FN void
word_increase(uint64_t *word, uint64_t value)
{
	asm volatile("red.global.add.u64 [%0], %1;" : : "l"(word), "l"(value));
}

/*
 * word_add() with one atomic operation for the warp, all of whose threads must call
 * it.
 */
ROW_FN uint64_t
word_add_together(uint64_t *word, uint32_t value)
{
	uint32_t lane = threadIdx.x % 32;
	uint32_t up_to_mine = value;
	uint64_t old = 0;

	for (int distance = 1; distance < 32; distance *= 2)
	{
		uint32_t earlier = __shfl_up_sync(~0u, up_to_mine, distance);

		up_to_mine += lane >= distance ? earlier : 0;
	}
	if (lane == 31 && up_to_mine > 0)
		old = word_add(word, up_to_mine);
	return __shfl_sync(~0u, old, 31) + up_to_mine - value;
}

#else

#define word_max(word, value) (*(word) = *(word) > (value) ? *(word) : (value))
#define word_or(word, value) (*(word) |= (value))
#define word_store(word, value) (*(word) = (value))
#define word_fence() ((void) 0)
#define FRESH(word) (*(word))
#define count_in_bin(bins, bin) ((bins)[bin]++)
#define word_increase(word, value) word_add(word, value)
#define word_add_together(word, value) word_add(word, value)

ROW_FN uint64_t
word_add(uint64_t *word, uint64_t value)
{
	*word += value;
	return *word - value;
}

ROW_FN double
word_add_float(uint64_t *word, double value)
{
	double old;

	memcpy(&old, word, sizeof(old));
	value += old;
	memcpy(word, &value, sizeof(value));
	return old;
}

/* Stores the value if the word is zero. */
ROW_FN uint64_t
word_claim(uint64_t *word, uint64_t value)
{
	uint64_t old = *word;

	*word = old == 0 ? value : old;
	return old;
}

#endif

#endif /* GPUQ6_ATOMIC_H */
