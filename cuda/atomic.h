/*
 * atomic.h
 *	  Changing the words of a table of groups, or of a side.
 *
 * All threads share a table.  Operations that return a value return the old one.
 */
#ifndef GPUQ6_ATOMIC_H
#define GPUQ6_ATOMIC_H

#ifndef GPUQ6_KERNEL
#include "cuda/abi.h"
#endif

#ifdef __CUDACC_RTC__

#define word_add(word, value) atomicAdd(word, (uint64_t) (value))
#if __CUDA_ARCH__ >= 600
#define word_add_float(word, value) atomicAdd((double *) (word), value)
#else
ROW_FN double
word_add_float(uint64_t *word, double value)
{
	uint64_t seen = *word;
	uint64_t expected;

	do
	{
		expected = seen;
		seen = atomicCAS(
			word, expected,
			(uint64_t) __double_as_longlong(__longlong_as_double(seen) + value));
	} while (seen != expected);
	return __longlong_as_double(seen);
}
#endif
#define word_max(word, value) atomicMax(word, value)
#define word_or(word, value) atomicOr(word, (uint64_t) (value))
#define word_claim(word, value) atomicCAS(word, 0ULL, (uint64_t) (value))
#define word_store(word, value) atomicExch(word, (uint64_t) (value))
#define word_fence() __threadfence()

/* An ordinary load may yield an old value from the multiprocessor's own cache. */
#define PEEK(word) (*(word))
#define FRESH(word) (*(volatile uint64_t *) (word))
#define word_publish(word, value) (FRESH(word) = (value))

#define half_add(half, value) atomicAdd(half, value)
#define half_or(half, value) atomicOr(half, value)
#define half_claim(half, value) atomicCAS(half, 0u, value)

#define LANE (threadIdx.x % WARP_THREADS)

/* word_add() without a result, which would take up the way back from global memory. */
ROW_FN void
word_increase(uint64_t *word, uint64_t value)
{
	asm volatile("red.global.add.u64 [%0], %1;" : : "l"(word), "l"(value));
}

/* The sum over this lane and those before it.  The whole warp must call this. */
template <typename T>
ROW_FN T
sum_up_to_lane(T value)
{
	for (int distance = 1; distance < WARP_THREADS; distance *= 2)
	{
		T earlier = __shfl_up_sync(~0u, value, distance);

		value += LANE >= distance ? earlier : 0;
	}
	return value;
}

/* The first lane whose ascending "sum" is above "n", or else the last.  Likewise. */
template <typename T>
ROW_FN uint32_t
first_lane_above(T sum, T n)
{
	uint32_t lane = 0;

	for (int half = WARP_THREADS / 2; half > 0; half /= 2)
		lane += __shfl_sync(~0u, sum, lane + half - 1) <= n ? half : 0;
	return lane;
}

/* word_add() with one atomic operation for the warp, all of which must call it. */
ROW_FN uint64_t
word_add_together(uint64_t *word, uint32_t value)
{
	uint32_t up_to_mine = sum_up_to_lane(value);
	uint64_t old = 0;

	if (LANE == WARP_THREADS - 1 && up_to_mine > 0)
		old = word_add(word, up_to_mine);
	return __shfl_sync(~0u, old, WARP_THREADS - 1) + up_to_mine - value;
}

/* The same for values below 16, among whichever threads of the warp are together. */
ROW_FN uint64_t
word_add_few(uint64_t *word, uint32_t value)
{
	uint32_t together = __activemask();
	uint32_t first = __ffs(together) - 1;
	uint32_t before_mine = 0;
	uint32_t total = 0;
	uint64_t old = 0;

	for (int bit = 0; bit < 4; bit++)
	{
		uint32_t lanes = __ballot_sync(together, value >> bit & 1);

		before_mine += __popc(lanes & (1u << LANE) - 1) << bit;
		total += __popc(lanes) << bit;
	}
	if (LANE == first && total > 0)
		old = word_add(word, total);
	return __shfl_sync(together, old, first) + before_mine;
}

#else

/* Loads acquire and stores release, which leaves nothing for a fence to do. */
#define PEEK(word) __atomic_load_n(word, __ATOMIC_ACQUIRE)
#define FRESH(word) PEEK(word)
#define word_store(word, value) __atomic_store_n(word, value, __ATOMIC_RELEASE)
#define word_publish(word, value) word_store(word, value)
#define word_fence() ((void) 0)

#define word_add(word, value) __atomic_fetch_add(word, value, __ATOMIC_RELAXED)
#define word_or(word, value) __atomic_fetch_or(word, value, __ATOMIC_RELAXED)
#define word_claim(word, value) __sync_val_compare_and_swap(word, 0, value)
#define word_increase(word, value) word_add(word, value)
#define word_add_together(word, value) word_add(word, value)

#define half_add(half, value) word_add(half, value)
#define half_or(half, value) word_or(half, value)
#define half_claim(half, value) word_claim(half, value)

/* If it fails, "old" is brought up to date. */
#define word_replace(word, old, value) \
	__atomic_compare_exchange_n(word, &(old), value, true, __ATOMIC_RELAXED, \
								__ATOMIC_RELAXED)

ROW_FN void
word_max(uint64_t *word, uint64_t value)
{
	for (uint64_t old = PEEK(word); old < value && !word_replace(word, old, value);)
		;
}

ROW_FN double
word_add_float(uint64_t *word, double value)
{
	union
	{
		uint64_t bits;
		double	 value;
	} old = {PEEK(word)}, sum;

	do
		sum.value = old.value + value;
	while (!word_replace(word, old.bits, sum.bits));
	return old.value;
}

#endif

#endif /* GPUQ6_ATOMIC_H */
