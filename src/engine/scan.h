/*
 * scan.h
 *	  Running the pipelines that read tables over batches.
 */
#ifndef GPUQ6_ENGINE_SCAN_H
#define GPUQ6_ENGINE_SCAN_H

#include "engine/query.h"

extern void scan_batches(Query *query, Batch *batches, Task *consumer);
extern void scan_pieces(Query *query, Piece *pieces, uint32_t npieces, Task *consumer);
extern bool scan_prepare(Query *query, const Batch *batches);

#endif /* GPUQ6_ENGINE_SCAN_H */
