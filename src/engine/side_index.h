/*
 * side_index.h
 *	  Making a side ready to be joined with.
 */
#ifndef GPUQ6_SIDE_INDEX_H
#define GPUQ6_SIDE_INDEX_H

#include "engine/side.h"

extern bool side_index(Side *side, bool as_set, Error *err);

#endif /* GPUQ6_SIDE_INDEX_H */
