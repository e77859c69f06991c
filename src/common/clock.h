/*
 * clock.h
 *	  Monotonic time.
 */
#ifndef GPUQ6_CLOCK_H
#define GPUQ6_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NS_PER_SECOND UINT64_C(1000000000)

/* A trouble that fails every query is logged this seldom. */
#define QUIET_LOG_NS (60 * NS_PER_SECOND)

/*
 * Waking an idle core can take as long as a GPU takes to scan 60 million rows, above
 * all in a virtual machine.  So for this long each side polls for the other before it
 * sleeps, which saves a sixth of a resident query's time when queries have gaps.
 */
#define BRIEF_POLL_NS 500000

static inline uint64_t
clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t) now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

#endif /* GPUQ6_CLOCK_H */
