/*
 * control.h
 *	  How a test tells the libraries in this folder what is to go wrong.
 *
 * $GPUQ6_FAULT_FILE holds one Control, which the test changes while the engine runs.
 * test/perl/Gpuq6/Faults.pm is the other end.
 */
#ifndef GPUQ6_TEST_CONTROL_H
#define GPUQ6_TEST_CONTROL_H

#include <stdatomic.h>
#include <stdbool.h>

typedef struct Control
{
	char		fault[32];
	char		message[16]; /* the type that it strikes at, such as "RESULT" */
	int			argument;
	atomic_int	nhits;
	atomic_long heap_bytes; /* that the engine holds */
} Control;

/* NULL in any process but the engine. */
extern Control *control;

extern bool fault_is(const char *name);
extern bool fault_strikes(const char *name);

#endif /* GPUQ6_TEST_CONTROL_H */
