/*
 * bandwidth.c
 *	  Prints the gigabytes a second at which so many threads read the host's memory.
 */
#include <stdio.h>
#include <stdlib.h>

#include "common/clock.h"

#define NWORDS ((size_t) 1 << 27)
#define ROUNDS 3

int
main(int argc, char **argv)
{
	int		  nthreads = argc == 2 ? (int) strtol(argv[1], NULL, 10) : 0;
	uint64_t *words = nthreads > 0 ? malloc(NWORDS * sizeof(uint64_t)) : NULL;
	uint64_t  best_ns = UINT64_MAX;
	uint64_t  sum = 0;

	if (words == NULL)
		return EXIT_FAILURE;
#pragma omp parallel for
	for (size_t i = 0; i < NWORDS; i++)
		words[i] = 1;
	for (int round = 0; round < ROUNDS; round++)
	{
		uint64_t start_ns = clock_ns();

#pragma omp parallel for num_threads(nthreads) reduction(+ : sum)
		for (size_t i = 0; i < NWORDS; i++)
			sum += words[i];
		if (clock_ns() - start_ns < best_ns)
			best_ns = clock_ns() - start_ns;
	}
	printf("%f\n", (double) NWORDS * sizeof(uint64_t) / (double) best_ns);
	free(words);
	return sum == ROUNDS * NWORDS ? EXIT_SUCCESS : EXIT_FAILURE;
}
