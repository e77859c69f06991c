/*
 * wal.h
 *	  Finding in the WAL which pages have changed.
 */
#ifndef GPUQ6_WAL_H
#define GPUQ6_WAL_H

#include "access/xlogdefs.h"

#include "common/protocol.h"

extern XLogRecPtr gpuq6_wal_end(void);
extern void		  gpuq6_read_changes(const WalRequest *request, WalChanges *changes);

#endif /* GPUQ6_WAL_H */
