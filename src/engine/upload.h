/*
 * upload.h
 *	  Taking one piece from a loader to the device, the cache and the kernel.
 */
#ifndef GPUQ6_UPLOAD_H
#define GPUQ6_UPLOAD_H

#include "engine/query.h"

typedef struct Upload Upload;

extern Upload *upload_begin(Query *query, const LoadTask *task,
							const PieceHeader *piece, const PieceColumn *columns,
							Peer *peer, size_t preferred_offset_bytes);
extern size_t  upload_offset(const Upload *upload);
extern void	   upload_submit(Upload *upload);

#endif /* GPUQ6_UPLOAD_H */
