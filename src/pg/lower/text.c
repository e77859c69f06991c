/*
 * text.c
 *	  What the device does with the bytes of strings, however many they are.
 *
 * That is what does not depend on a locale: equality and LIKE under a deterministic
 * collation, order under "C", and lengths.  None of it can raise an error.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_database.h"
#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "pg/lower/codebook.h"
#include "pg/lower/text.h"

/* A kernel cannot be cancelled, and a match may take this many steps for each byte. */
#define MAX_PATTERN_BYTES 256

static bool
is_text(const Value *value)
{
	Oid type = value->type->oid;

	return type == TEXTOID || type == VARCHAROID || type == BPCHAROID;
}

/* pg_locale.h has this too, but cannot be included without ICU's headers. */
static bool
collation_is_c(Oid collation)
{
	HeapTuple database;
	bool	  isnull;
	bool	  is_c;

	if (collation != DEFAULT_COLLATION_OID)
		return collation == C_COLLATION_OID;
	database = SearchSysCache1(DATABASEOID, ObjectIdGetDatum(MyDatabaseId));
	if (!HeapTupleIsValid(database))
		elog(ERROR, "cache lookup failed for database %u", MyDatabaseId);
	is_c =
		((Form_pg_database) GETSTRUCT(database))->datlocprovider == COLLPROVIDER_LIBC &&
		strcmp(TextDatumGetCString(SysCacheGetAttr(
				   DATABASEOID, database, Anum_pg_database_datcollate, &isnull)),
			   "C") == 0;
	ReleaseSysCache(database);
	return is_c;
}

static bool
characters_are_known(void)
{
	return GetDatabaseEncoding() == PG_UTF8 || pg_database_encoding_max_length() == 1;
}

static IrRef
string_ref(Program *program, const Value *value, bool trim)
{
	Value			computed = gpuq6_computed(program, value);
	const Codebook *codebook = computed.codebook;
	IrRef			ref;

	if (program->refusal != NULL)
		return 0;
	ref = gpuq6_ir_array(
		program, IR_STRINGS, codebook->column_number,
		codebook->column == NULL ? &(ProgramArray){.strings = &codebook->pool} : NULL);
	ref = gpuq6_ir(program, IR_STRING, ref, computed.ref);
	return trim || value->is_trimmed ? gpuq6_ir_unary(program, IR_STRING_TRIM, ref)
									 : ref;
}

static bool
compares_as_bytes(Comparison comparison, const Value *left, const Value *right,
				  Oid collation)
{
	bool is_equality = comparison == CMP_EQ || comparison == CMP_NE;

	if (is_text(left) && is_text(right))
		return gpuq6_is_deterministic(collation) &&
			   (is_equality || collation_is_c(collation));
	if (left->type->oid != right->type->oid)
		return false;
	return left->type->oid == UUIDOID || left->type->oid == BYTEAOID ||
		   (is_equality && type_is_enum(left->type->oid));
}

IrRef
gpuq6_compare_coded(Program *program, Comparison comparison, const Value *left,
					const Value *right, Oid collation)
{
	bool  trim = left->type->oid == BPCHAROID;
	IrRef a;
	IrRef b;
	IrRef ref;

	if (!compares_as_bytes(comparison, left, right, collation))
		return gpuq6_refuse(program,
							psprintf("this comparison of %s values is not supported",
									 format_type_be(left->type->oid)));
	a = string_ref(program, left, trim);
	b = string_ref(program, right, trim);

	if (comparison == CMP_EQ || comparison == CMP_NE)
		ref = gpuq6_ir(program, IR_STRING_EQ, a, b);
	else if (comparison == CMP_LT || comparison == CMP_GE)
		ref = gpuq6_ir(program, IR_STRING_LT, a, b);
	else
		ref = gpuq6_ir(program, IR_STRING_LT, b, a);
	return comparison == CMP_EQ || comparison == CMP_LT || comparison == CMP_GT
			   ? ref
			   : gpuq6_ir_unary(program, IR_NOT, ref);
}

/* The same for values that gpuq6_compare_coded() finds equal. */
IrRef
gpuq6_hash_coded(Program *program, const Value *value)
{
	return gpuq6_ir_unary(program, IR_STRING_HASH,
						  string_ref(program, value, value->type->oid == BPCHAROID));
}

/*
 * Of a pattern that ends within an escape, PostgreSQL complains only if it gets
 * there.
 */
static bool
is_unsuitable_pattern(const Value *pattern)
{
	const char *next =
		pattern->is_null ? "" : TextDatumGetCString(pattern->argument->value);

	if (strlen(next) > MAX_PATTERN_BYTES)
		return true;
	for (; *next != '\0'; next++)
	{
		if (*next == '\\' && *++next == '\0')
			return true;
	}
	return false;
}

IrRef
gpuq6_lower_like(Program *program, const Value *text, const Value *pattern,
				 Oid collation)
{
	IrRef a;
	IrRef b;

	if (!is_text(text) || (pattern->argument == NULL && !pattern->is_null) ||
		!gpuq6_is_deterministic(collation) || !characters_are_known() ||
		is_unsuitable_pattern(pattern))
		return gpuq6_refuse(program, "this use of LIKE is not supported");
	a = string_ref(program, text, false);
	b = string_ref(program, pattern, false);
	return gpuq6_ir3(program, IR_STRING_LIKE, a, b,
					 gpuq6_ir_const(program, GetDatabaseEncoding() == PG_UTF8));
}

/* The padding of char(n) counts only among its bytes. */
IrRef
gpuq6_lower_length(Program *program, const Value *text, bool in_bytes)
{
	in_bytes |= text->type->oid == BYTEAOID;
	if ((!is_text(text) && text->type->oid != BYTEAOID) ||
		(!in_bytes && !characters_are_known()))
		return gpuq6_refuse(program, "the length of this value is not supported");
	return gpuq6_ir_unary(
		program,
		in_bytes || GetDatabaseEncoding() != PG_UTF8 ? IR_STRING_BYTES
													 : IR_STRING_CHARACTERS,
		string_ref(program, text, !in_bytes && text->type->oid == BPCHAROID));
}
