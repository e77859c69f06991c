/*
 * staging.h
 *	  The pinned memory through which loaders hand pieces to the device.
 */
#ifndef GPUQ6_STAGING_H
#define GPUQ6_STAGING_H

#include <stddef.h>
#include <stdint.h>

#include "runtime/pool.h"

typedef struct Reservation
{
	size_t size_bytes;
	size_t offset_bytes; /* the place preferred; once granted, the place */
	Task   granted;
} Reservation;

extern bool		   staging_create(size_t size_bytes, Error *err);
extern int		   staging_file(void);
extern size_t	   staging_size(void);
extern void		   staging_reserve(Reservation *reservation);
extern const char *staging_memory(const Reservation *reservation);
extern void		   staging_release(const Reservation *reservation);

#endif /* GPUQ6_STAGING_H */
