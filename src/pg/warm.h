/*
 * warm.h
 *	  Making columns resident without running a query.
 */
#ifndef GPUQ6_WARM_H
#define GPUQ6_WARM_H

#include "pg/run.h"

extern void gpuq6_want_attribute(Program *program, AttrNumber attnum);
extern bool gpuq6_warm(Run *run);
extern void gpuq6_warm_later(const Program *program);

#endif /* GPUQ6_WARM_H */
