/*
 * late_keys.h
 *	  Keys that the device cannot compute.
 */
#ifndef GPUQ6_LATE_KEYS_H
#define GPUQ6_LATE_KEYS_H

#include "pg/candidate.h"

extern List *gpuq6_obvious_late_keys(const Candidate *candidate);
extern bool	 gpuq6_can_be_late(const Candidate *candidate, Node *key);
extern void	 gpuq6_find_device_keys(Candidate *candidate, List *late);

#endif /* GPUQ6_LATE_KEYS_H */
