/*
 * seats.h
 *	  The places in the pool where long work runs.
 */
#ifndef GPUQ6_SEATS_H
#define GPUQ6_SEATS_H

#include "runtime/pool.h"

#define NO_SEAT (-1)

extern bool seats_create(int count, bool spin, Error *err);
extern int	seats_count(void);

extern void seat_submit(int number, Task *task);
extern int	seat_own(void);
extern bool seat_is_wanted(void);

#endif /* GPUQ6_SEATS_H */
