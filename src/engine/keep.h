/*
 * keep.h
 *	  Putting loaded pages into a table, and folding its patches into its bases.
 */
#ifndef GPUQ6_KEEP_H
#define GPUQ6_KEEP_H

#include "engine/cache.h"

extern bool keep_loaded(const TableUse *use, Segment *segment);
extern bool keep_tidy(void);

#endif /* GPUQ6_KEEP_H */
