/*
 * derivation.h
 *	  Columns that loaders compute from an attribute.
 */
#ifndef GPUQ6_DERIVATION_H
#define GPUQ6_DERIVATION_H

#include "pg/lower/program.h"

extern ColumnKey gpuq6_derived_column(Source *source, AttrNumber attnum,
									  Expr *derivation, Oid role);
extern char		*gpuq6_write_derivations(const Program *program);

#endif /* GPUQ6_DERIVATION_H */
