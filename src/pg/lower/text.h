/*
 * text.h
 *	  What the device does with the bytes of strings, however many they are.
 */
#ifndef GPUQ6_TEXT_H
#define GPUQ6_TEXT_H

#include "pg/lower/compare.h"

extern IrRef gpuq6_compare_coded(Program *program, Comparison comparison,
								 const Value *left, const Value *right, Oid collation);
extern IrRef gpuq6_hash_coded(Program *program, const Value *value);
extern IrRef gpuq6_lower_like(Program *program, const Value *text, const Value *pattern,
							  Oid collation);
extern IrRef gpuq6_lower_length(Program *program, const Value *text, bool in_bytes);

#endif /* GPUQ6_TEXT_H */
