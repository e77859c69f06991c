/*
 * seal.h
 *	  Knowing from the visibility map that a table has not changed.
 */
#ifndef GPUQ6_SEAL_H
#define GPUQ6_SEAL_H

#include "utils/relcache.h"

#include "common/protocol.h"

extern Seal gpuq6_seal_table(Relation rel, uint32 *npages);

#endif /* GPUQ6_SEAL_H */
