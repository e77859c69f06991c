/*
 * codebook.c
 *	  What the codes of text and other wide types stand for.
 *
 * A code numbers a value's bytes in a column's dictionary, which the engine keeps,
 * or in the query's pool of that type, which has its constants and what it
 * computes.
 *
 * To go through a dictionary, the backend takes it to be as the engine last
 * described it, and at first to be empty.  If that is not so, the query comes back
 * outdated with the dictionary, and is lowered again.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/sortsupport.h"
#include "utils/typcache.h"

#include "pg/guard.h"
#include "pg/lower/codebook.h"

typedef struct Sorting
{
	const Codebook *codebook;
	Strings			strings;
	Oid				less_than;
	SortSupportData support;
	Datum		   *datums;
	uint32		   *codes; /* by place */
	Vector			ranks;
	Vector			places;
} Sorting;

/* An empty pool. */
Codebook *
gpuq6_codebook_create(Oid type)
{
	Codebook *codebook = palloc(sizeof(Codebook));

	*codebook =
		(Codebook){.type = type, .column_number = IR_NONE, .pool.resize = gpuq6_resize};
	get_typlenbyval(type, &codebook->length, &codebook->by_value);
	return codebook;
}

Codebook *
gpuq6_pool(Program *program, const TypeInfo *type)
{
	ListCell *cell;

	foreach(cell, program->pools)
	{
		if (((Codebook *) lfirst(cell))->type == type->oid)
			return lfirst(cell);
	}
	program->pools = lappend(program->pools, gpuq6_codebook_create(type->oid));
	return llast(program->pools);
}

static uint32
add_bytes(Codebook *pool, const char *bytes, uint32 length)
{
	return string_set_add(&pool->pool, bytes, length, string_set_hash(bytes, length));
}

uint32
gpuq6_pool_add(Codebook *pool, Datum datum)
{
	const char *bytes;
	uint32 length = gpuq6_datum_bytes(&datum, pool->length, pool->by_value, &bytes);

	return add_bytes(pool, bytes, length);
}

/*
 * Says whether the values may be gone through, and if not refuses.  A table made of
 * them must go to gpuq6_look_up(), with the same limit.
 */
bool
gpuq6_enumerate(Program *program, const Codebook *codebook, uint32 max_values)
{
	SourceColumn *column = codebook->column;
	bool		  is_withheld;

	if (column == NULL || program->refusal != NULL)
		return program->refusal == NULL;
	max_values = Min(max_values, program->max_values);
	is_withheld = column->values.count < column->nvalues;

	if (column->nvalues > max_values ||
		(is_withheld && column->max_values >= max_values) ||
		gpuq6_column_distinct_values(column) > max_values)
		gpuq6_refuse(program,
					 psprintf("column \"%s\" has too many distinct values for this use",
							  get_attname(RelationGetRelid(column->rel),
										  column->key.attnum, false)));
	else if (is_withheld)
		column->dictionary_id = column->nvalues = 0;
	return program->refusal == NULL;
}

/* Those of a pool are good until it is added to. */
Strings
gpuq6_codebook_strings(const Codebook *codebook)
{
	return codebook->column != NULL ? codebook->column->values
									: string_set_strings(&codebook->pool);
}

Datum
gpuq6_codebook_datum(const Codebook *codebook, const Strings *strings, uint32 code)
{
	return gpuq6_bytes_datum(strings, code, codebook->length, codebook->by_value);
}

/* The vector's first elements, which are for the values of the codebook, if any. */
ProgramArray
gpuq6_pack_codes(const Codebook *codebook, const Vector *elements, uint32 count)
{
	int			 width = summary_width(&elements->piece.summary);
	char		*codes = palloc0((count + (size_t) 1) * width);
	ProgramArray array = {.header = {elements->piece.summary, width, count},
						  .elements = codes};

	if (count > 0)
		gpuq6_vector_pack(elements, count, width, codes);
	if (codebook != NULL && codebook->column != NULL)
	{
		array.dictionary_id = codebook->column->dictionary_id;
		array.nvalues = codebook->column->nvalues;
	}
	return array;
}

/* The element of such an array for a code. */
IrRef
gpuq6_look_up(Program *program, const Codebook *codebook, uint32 max_values,
			  ProgramArray array, IrRef code)
{
	if (codebook != NULL && codebook->column != NULL)
	{
		array.indexed_by = codebook->column_number;
		array.max_values = Min(max_values, program->max_values);
	}
	return gpuq6_ir(program, IR_LOOKUP,
					gpuq6_ir_array(program, IR_CODES, IR_NONE, &array), code);
}

/*
 * Whether only built-in code ever handles values of the type, and their form is
 * fixed.
 */
bool
gpuq6_is_plain_type(Oid type)
{
	type = getBaseType(type);
	if (type_is_array(type))
		type = get_element_type(type);
	return type_is_enum(type) || (type < FirstGenbkiObjectId && !type_is_rowtype(type));
}

/* The same value, with codes of the pool. */
Value
gpuq6_in_pool(Program *program, const Value *value, Codebook *pool)
{
	Value	moved = gpuq6_computed(program, value);
	Strings strings;
	Vector	codes;

	if (moved.codebook == pool || !gpuq6_enumerate(program, moved.codebook, MAX_VALUES))
		return moved;
	strings = gpuq6_codebook_strings(moved.codebook);
	gpuq6_vector_init(&codes, false);
	gpuq6_vector_reserve(&codes, strings.count);
	for (uint32 i = 0; i < strings.count; i++)
		gpuq6_vector_set(
			&codes, i,
			add_bytes(pool, strings_at(&strings, i), strings_length(&strings, i)));

	moved.ref = gpuq6_look_up(program, moved.codebook, MAX_VALUES,
							  gpuq6_pack_codes(moved.codebook, &codes, strings.count),
							  moved.ref);
	moved.codebook = pool;
	return moved;
}

static int
compare_codes(const void *a, const void *b, void *context)
{
	Sorting *sorting = context;

	CHECK_FOR_INTERRUPTS();
	return ApplySortComparator(sorting->datums[*(const uint32 *) a], false,
							   sorting->datums[*(const uint32 *) b], false,
							   &sorting->support);
}

static void
sort_codes(void *context)
{
	Sorting *sorting = context;
	uint32	 count = sorting->strings.count;

	PrepareSortSupportFromOrderingOp(sorting->less_than, &sorting->support);
	sorting->datums = palloc(count * sizeof(Datum));
	for (uint32 code = 0; code < count; code++)
	{
		sorting->codes[code] = code;
		sorting->datums[code] =
			gpuq6_codebook_datum(sorting->codebook, &sorting->strings, code);
	}
	qsort_arg(sorting->codes, count, sizeof(uint32), compare_codes, sorting);

	for (uint32 place = 0, rank = 0; place < count; place++)
	{
		if (place > 0 && compare_codes(&sorting->codes[place - 1],
									   &sorting->codes[place], sorting) != 0)
			rank++;
		gpuq6_vector_set(&sorting->ranks, sorting->codes[place], rank);
		gpuq6_vector_set(&sorting->places, sorting->codes[place], place);
	}
}

static const char *
sort_refusal(const Program *program, const Value *value, Oid less_than)
{
	if (!gpuq6_is_plain_type(value->type->oid) || !OidIsValid(less_than) ||
		less_than >= FirstGenbkiObjectId)
		return psprintf("comparing values of type %s is not supported",
						format_type_be(value->type->oid));

	/* That of enums only reads the catalog. */
	if (program->hides_rows && !get_func_leakproof(get_opcode(less_than)) &&
		!type_is_enum(value->type->oid))
		return "under row security, only leakproof comparisons can be applied to a "
			   "dictionary";
	return program->is_trial ? NULL : gpuq6_guard_refusal();
}

/* Sorts the values that a computed value can have, by their type's own order. */
Order
gpuq6_order(Program *program, const Value *value, Oid collation, uint32 max_values)
{
	Sorting sorting = {
		.codebook = value->codebook,
		.less_than = lookup_type_cache(value->type->oid, TYPECACHE_LT_OPR)->lt_opr,
		.support = {.ssup_cxt = CurrentMemoryContext, .ssup_collation = collation}};
	const char *refusal = sort_refusal(program, value, sorting.less_than);
	uint32		count;
	IrRef		rank;

	if (refusal != NULL)
		gpuq6_refuse(program, refusal);
	if (!gpuq6_enumerate(program, value->codebook, max_values))
		return (Order){0};

	sorting.strings = gpuq6_codebook_strings(value->codebook);
	count = program->is_trial ? 0 : sorting.strings.count;
	sorting.codes = palloc(count * sizeof(uint32));
	gpuq6_vector_init(&sorting.ranks, false);
	gpuq6_vector_init(&sorting.places, false);
	gpuq6_vector_reserve(&sorting.ranks, count);
	gpuq6_vector_reserve(&sorting.places, count);
	if (count > 0 && !gpuq6_try(sort_codes, &sorting))
		return (Order){gpuq6_refuse(program, "sorting a dictionary raised an error")};

	rank = gpuq6_look_up(program, value->codebook, max_values,
						 gpuq6_pack_codes(value->codebook, &sorting.ranks, count),
						 value->ref);
	return (Order){
		rank,
		gpuq6_look_up(program, value->codebook, max_values,
					  gpuq6_pack_codes(value->codebook, &sorting.places, count),
					  value->ref),
		sorting.codes};
}

bool
gpuq6_is_deterministic(Oid collation)
{
	return OidIsValid(collation) && get_collation_isdeterministic(collation);
}

/* All values of a char(n) column are padded alike. */
static bool
is_padded(const Codebook *codebook)
{
	int32 typmod = codebook->column != NULL ? codebook->column->key.typmod : -1;

	return codebook->column != NULL && codebook->column->derivation == NULL &&
		   getBaseTypeAndTypmod(codebook->column->key.type, &typmod) == BPCHAROID &&
		   typmod >= 0;
}

/* Whether values with different codes are never equal. */
bool
gpuq6_codes_are_distinct(const Value *value, Oid collation)
{
	switch (value->type->oid)
	{
		case BPCHAROID:
		case TEXTOID:
		case VARCHAROID:
			return gpuq6_is_deterministic(collation) &&
				   (value->type->oid != BPCHAROID || is_padded(value->codebook));
		case BYTEAOID:
		case CHAROID:
		case INETOID:
		case MACADDROID:
		case OIDOID:
		case UUIDOID:
			return true;
		default:
			return type_is_enum(value->type->oid);
	}
}
