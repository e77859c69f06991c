/*
 * zones.h
 *	  Between instants and the local times of a zone.
 */
#ifndef GPUQ6_ZONES_H
#define GPUQ6_ZONES_H

#include "pgtime.h"

#include "pg/lower/value.h"

typedef struct Zone
{
	pg_tz *tz;	   /* or NULL, for... */
	long   offset; /* ...so many seconds east, at all times */
} Zone;

#define SESSION_ZONE ((Zone){session_timezone})

extern Zone	 gpuq6_named_zone(Program *program, const Value *name);
extern IrRef gpuq6_offset_at_instant(Program *program, Zone zone, IrRef instant);
extern IrRef gpuq6_offset_at_local(Program *program, Zone zone, IrRef local);

#endif /* GPUQ6_ZONES_H */
