/*
 * decode.c
 *	  From the tuples of a heap page to vectors.
 *
 * Deforming one tuple is a chain of dependent loads, with a branch on the type
 * at every attribute.  So this goes the other way round: it keeps a cursor in
 * each tuple of the page, and moves them all past one attribute at a time.  The
 * loops are then free of unpredictable branches, and their rounds overlap.
 *
 * The page must be pinned, and not locked, since values may be detoasted.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/tupmacs.h"
#include "executor/executor.h"
#include "fmgr.h"

#include "pg/columns.h"
#include "pg/decimal.h"
#include "pg/decode.h"

#define CACHE_LINE_BYTES 64

/* With fewer rows than this, most of a page's cache lines are not needed. */
#define PREFETCH_MIN_ROWS 24

typedef struct Attribute
{
	int16			  length; /* as attlen */
	int16			  alignment;
	const ColumnKey	 *key; /* NULL if the attribute is not wanted */
	int				  column;
	int				  display_scale_column; /* of ENCODE_FREE_DECIMAL */
	DecimalRecipes	 *recipes;
	ExprState		 *derivation;
	struct Attribute *also; /* the same attribute, in another encoding */
} Attribute;

struct Decoder
{
	TupleDesc	 desc;
	ExprContext *econtext;	 /* for derivations */
	Attribute	*attributes; /* up to the last one that is wanted */
	int			 nattributes;

	/* Leading attributes that are not wanted and have fixed offsets. */
	int	   nskipped;
	size_t skipped_bytes;

	/* The page in hand. */
	const PageRows *rows;
	Vector		   *vectors;
	uint32			first_row;
	const char	   *cursors[MaxHeapTuplesPerPage];
	uint16			every_row[MaxHeapTuplesPerPage];
	uint16			some_rows[MaxHeapTuplesPerPage];
};

/* The rows of the page that store the attribute in hand. */
typedef struct Present
{
	const uint16 *rows;
	int			  count;
} Present;

static bool
is_decimal(const ColumnKey *key)
{
	return key->encoding == ENCODE_DECIMAL || key->encoding == ENCODE_FREE_DECIMAL;
}

static void
want_column(Decoder *decoder, const ColumnKey *keys, int ncolumns, int column,
			Expr *derivation)
{
	const ColumnKey *key = &keys[column];
	Attribute		*attribute = &decoder->attributes[key->attnum - 1];

	decoder->nattributes = Max(decoder->nattributes, key->attnum);
	if (attribute->key != NULL)
		attribute->also =
			memcpy(palloc(sizeof(Attribute)), attribute, sizeof(Attribute));
	attribute->key = key;
	attribute->column = column;
	attribute->derivation = ExecInitExpr(derivation, NULL);
	if (is_decimal(key))
		attribute->recipes = palloc0(sizeof(DecimalRecipes));
	for (int i = 0; i < ncolumns; i++)
	{
		if (keys[i].attnum == key->attnum && keys[i].encoding == ENCODE_DISPLAY_SCALE)
			attribute->display_scale_column = i;
	}
}

/* With ENCODE_FREE_DECIMAL, "columns" must have ENCODE_DISPLAY_SCALE too. */
Decoder *
gpuq6_decoder_create(TupleDesc desc, const ColumnKey *columns, int ncolumns,
					 List *derivations)
{
	Decoder *decoder = palloc0(sizeof(Decoder));

	decoder->desc = desc;
	decoder->econtext = CreateStandaloneExprContext();
	decoder->econtext->caseValue_isNull = false;
	for (int row = 0; row < MaxHeapTuplesPerPage; row++)
		decoder->every_row[row] = row;

	decoder->attributes = palloc0(desc->natts * sizeof(Attribute));
	for (int i = 0; i < desc->natts; i++)
	{
		decoder->attributes[i].length = TupleDescAttr(desc, i)->attlen;
		decoder->attributes[i].alignment =
			att_align_nominal(1, TupleDescAttr(desc, i)->attalign);
	}
	for (int column = 0; column < ncolumns; column++)
	{
		if (columns[column].encoding != ENCODE_DISPLAY_SCALE)
			want_column(decoder, columns, ncolumns, column,
						list_nth(derivations, column));
	}

	for (int i = 0; i < decoder->nattributes; i++)
	{
		const Attribute *attribute = &decoder->attributes[i];

		if (decoder->nskipped == i && attribute->length > 0 && attribute->key == NULL)
		{
			decoder->skipped_bytes =
				TYPEALIGN(attribute->alignment, decoder->skipped_bytes) +
				attribute->length;
			decoder->nskipped++;
		}
	}
	return decoder;
}

/* The general way to store a numeric.  Says whether the value has a code. */
static bool
store_numeric(Decoder *decoder, const Attribute *attribute, uint32 row, Datum datum)
{
	Vector *vector = &decoder->vectors[attribute->column];
	int		scale = (int) attribute->key->scale;
	Datum	plain = PointerGetDatum(PG_DETOAST_DATUM_PACKED(datum));
	int		display_scale = gpuq6_display_scale(plain);
	Scaled	scaled = gpuq6_numeric_scaled(plain, scale);

	if (plain != datum)
		pfree(DatumGetPointer(plain));

	if (attribute->key->encoding == ENCODE_FREE_DECIMAL)
	{
		if (display_scale <= MAX_FREE_SCALE && !attribute->key->is_capped)
			vector->piece.scale_needed = Max(vector->piece.scale_needed, display_scale);
		gpuq6_vector_set(&decoder->vectors[attribute->display_scale_column], row,
						 Min(display_scale, scale));
		scaled.fits &= display_scale <= scale;
	}
	else
		scaled.fits &= display_scale == scale;

	if (scaled.fits)
		gpuq6_vector_set(vector, row, scaled.value);
	else
		gpuq6_vector_mark(vector, row, MARK_UNFIT);
	return scaled.fits;
}

/* The general way to store a value of a dictionary column. */
static void
store_coded(Decoder *decoder, const Attribute *attribute, uint32 row, Datum datum,
			bool by_value)
{
	Vector	   *vector = &decoder->vectors[attribute->column];
	Datum		plain = datum;
	const char *bytes;
	uint32		length;

	if (!gpuq6_vector_has_room(vector, attribute->length > 0
										   ? attribute->length
										   : toast_raw_datum_size(datum)))
	{
		gpuq6_vector_mark(vector, row, MARK_UNFIT);
		return;
	}
	length = gpuq6_datum_bytes(&plain, attribute->length, by_value, &bytes);
	vector->values[row] = gpuq6_vector_number(vector, bytes, length);
	if (plain != datum)
		pfree(DatumGetPointer(plain));
}

/* Its result is a boolean, or has a length that varies as the attribute's does. */
static void
store_derived(Decoder *decoder, const Attribute *attribute, uint32 row, Datum datum)
{
	Vector *vector = &decoder->vectors[attribute->column];
	bool	isnull;

	decoder->econtext->caseValue_datum = datum;
	datum =
		ExecEvalExprSwitchContext(attribute->derivation, decoder->econtext, &isnull);
	if (isnull)
		gpuq6_vector_mark(vector, row, MARK_NULL);
	else if (attribute->key->encoding == ENCODE_BOOL)
		gpuq6_vector_set(vector, row, DatumGetBool(datum));
	else
		store_coded(decoder, attribute, row, datum, false);
	ResetExprContext(decoder->econtext);
}

/* Stores what a row has in place of the attribute: the column's default, or NULL. */
static void
store_absent(Decoder *decoder, const Attribute *attribute, uint32 row,
			 bool predates_column)
{
	const ColumnKey *key = attribute->key;
	Vector			*vector = &decoder->vectors[attribute->column];
	bool			 isnull = true;
	Datum			 missing =
		   predates_column ? getmissingattr(decoder->desc, key->attnum, &isnull) : 0;

	if (isnull)
	{
		gpuq6_vector_mark(vector, row, MARK_NULL);
		if (key->encoding == ENCODE_FREE_DECIMAL)
			gpuq6_vector_mark(&decoder->vectors[attribute->display_scale_column], row,
							  MARK_NULL);
	}
	else if (attribute->derivation != NULL)
		store_derived(decoder, attribute, row, missing);
	else if (key->encoding == ENCODE_DICTIONARY)
		store_coded(decoder, attribute, row, missing,
					TupleDescAttr(decoder->desc, key->attnum - 1)->attbyval);
	else if (is_decimal(key))
		store_numeric(decoder, attribute, row, missing);
	else
		gpuq6_vector_set(vector, row, gpuq6_encode_simple(key->encoding, missing));
}

/* Where a value begins: one with a short header is not aligned. */
static pg_attribute_always_inline const char *
value_start(const char *cursor, int16 length, int16 alignment)
{
	if (length == -1 && likely(VARATT_NOT_PAD_BYTE(cursor)))
		return cursor;
	return (const char *) TYPEALIGN(alignment, cursor);
}

static pg_attribute_always_inline const char *
value_end(const char *start, int16 length)
{
	if (length == -1 && likely(VARATT_IS_1B(start) && !VARATT_IS_1B_E(start)))
		return start + VARSIZE_1B(start);
	return att_addlength_pointer(start, length, start);
}

static pg_attribute_always_inline void
skip_values(Decoder *decoder, Present present, int16 length, int16 alignment)
{
	for (int i = 0; i < present.count; i++)
	{
		const char **cursor = &decoder->cursors[present.rows[i]];

		*cursor = value_end(value_start(*cursor, length, alignment), length);
	}
}

static void
extend_range(Vector *vector, int64 min, int64 max)
{
	Range *range = &vector->piece.summary.range;

	if (min <= max && (min < range->min || max > range->max))
		*range = range_hull(*range, (Range){min, max});
}

/* Inlined for each encoding. */
static pg_attribute_always_inline void
decode_simple(Decoder *decoder, Present present, const Attribute *attribute,
			  Encoding encoding, int16 length)
{
	Vector *vector = &decoder->vectors[attribute->column];
	int64  *values = vector->values + decoder->first_row;
	int16	alignment = attribute->alignment;
	int64	min = PG_INT64_MAX;
	int64	max = PG_INT64_MIN;

	for (int i = 0; i < present.count; i++)
	{
		int			row = present.rows[i];
		const char *start = value_start(decoder->cursors[row], length, alignment);
		int64		value =
			  encoding == ENCODE_PRESENCE
					  ? 0
					  : gpuq6_encode_simple(encoding, fetch_att(start, true, length));

		decoder->cursors[row] = value_end(start, length);
		values[row] = value;
		min = Min(min, value);
		max = Max(max, value);
	}
	extend_range(vector, min, max);
}

static pg_noinline void
decode_without_recipe(Decoder *decoder, const Attribute *attribute, int row)
{
	const char *start = value_start(decoder->cursors[row], -1, attribute->alignment);

	decoder->cursors[row] = value_end(start, -1);
	if (store_numeric(decoder, attribute, decoder->first_row + row,
					  PointerGetDatum(start)))
		gpuq6_learn_recipe(attribute->recipes, start, (int) attribute->key->scale);
}

/* Inlined with and without a column of display scales. */
static pg_attribute_always_inline void
decode_decimals(Decoder *decoder, Present present, const Attribute *attribute,
				bool is_free)
{
	Vector		   *vector = &decoder->vectors[attribute->column];
	Vector		   *scales = &decoder->vectors[attribute->display_scale_column];
	int64		   *values = vector->values + decoder->first_row;
	DecimalRecipes *recipes = attribute->recipes;
	int64			min = PG_INT64_MAX;
	int64			max = PG_INT64_MIN;

	for (int i = 0; i < present.count; i++)
	{
		int					 row = present.rows[i];
		const char			*start = decoder->cursors[row];
		const DecimalRecipe *recipe = gpuq6_find_recipe(recipes, start);
		int64				 value;

		if (unlikely(recipe == NULL))
		{
			decode_without_recipe(decoder, attribute, row);
			continue;
		}
		value = gpuq6_follow_recipe(recipe, start);
		decoder->cursors[row] = start + recipe->size_bytes;
		values[row] = value;
		min = Min(min, value);
		max = Max(max, value);
		if (is_free)
			scales->values[decoder->first_row + row] = recipe->display_scale;
	}
	extend_range(vector, min, max);
	if (is_free)
		extend_range(scales, 0, attribute->key->scale);
}

/*
 * Inlined with and without headers.  A short value is taken as the word that ends with
 * it, which lies within the tuple, and is then usually found among the recent ones.
 */
static pg_attribute_always_inline void
decode_coded(Decoder *decoder, Present present, const Attribute *attribute,
			 int16 length)
{
	Vector *vector = &decoder->vectors[attribute->column];
	int64  *values = vector->values + decoder->first_row;
	int		header_bytes = length == -1 ? VARHDRSZ_SHORT : 0;

	for (int i = 0; i < present.count; i++)
	{
		int			row = present.rows[i];
		const char *start =
			value_start(decoder->cursors[row], length, attribute->alignment);
		const char *end = value_end(start, length);
		uint32		size_bytes = end - start;
		ShortValue *recent;
		uint64		word;

		decoder->cursors[row] = end;
		if (length == -1 ? !VARATT_IS_1B(start) || VARATT_IS_1B_E(start)
						 : size_bytes > sizeof(word))
			store_coded(decoder, attribute, decoder->first_row + row,
						PointerGetDatum(start), false);
		else if (size_bytes > sizeof(word))
			values[row] = gpuq6_vector_number(vector, start + header_bytes,
											  size_bytes - header_bytes);
		else
		{
			memcpy(&word, end - sizeof(word), sizeof(word));
			word >>= 8 * (sizeof(word) - size_bytes);
			recent =
				&vector->dictionary->recent[word * UINT64CONST(0x9e3779b97f4a7c15) >>
											(64 - SHORT_VALUE_BITS)];
			if (unlikely(recent->word != word || recent->number == 0))
				*recent =
					(ShortValue){word, gpuq6_vector_number(vector, start + header_bytes,
														   size_bytes - header_bytes) +
										   1};
			values[row] = recent->number - 1;
		}
	}
}

static void
decode_derived(Decoder *decoder, Present present, const Attribute *attribute)
{
	for (int i = 0; i < present.count; i++)
	{
		int			row = present.rows[i];
		const char *start =
			value_start(decoder->cursors[row], -1, attribute->alignment);

		decoder->cursors[row] = value_end(start, -1);
		store_derived(decoder, attribute, decoder->first_row + row,
					  PointerGetDatum(start));
	}
}

static void
decode_attribute(Decoder *decoder, Present present, const Attribute *attribute)
{
#define SIMPLE(encoding, length) \
	case encoding: \
		decode_simple(decoder, present, attribute, encoding, length); \
		break

	if (attribute->derivation != NULL)
	{
		decode_derived(decoder, present, attribute);
		return;
	}
	switch (attribute->key->encoding)
	{
		SIMPLE(ENCODE_PRESENCE, attribute->length);
		SIMPLE(ENCODE_BOOL, sizeof(bool));
		SIMPLE(ENCODE_INT2, sizeof(int16));
		SIMPLE(ENCODE_INT4, sizeof(int32));
		SIMPLE(ENCODE_INT8, sizeof(int64));
		SIMPLE(ENCODE_FLOAT4, sizeof(float4));
		SIMPLE(ENCODE_FLOAT8, sizeof(float8));
		case ENCODE_DECIMAL:
			decode_decimals(decoder, present, attribute, false);
			break;
		case ENCODE_FREE_DECIMAL:
			decode_decimals(decoder, present, attribute, true);
			break;
		default:
			if (attribute->length == -1)
				decode_coded(decoder, present, attribute, -1);
			else
				decode_coded(decoder, present, attribute, attribute->length);
	}
}

static void
decode_encodings(Decoder *decoder, Present present, const Attribute *attribute)
{
	const char *cursors[MaxHeapTuplesPerPage];
	size_t		size_bytes = decoder->rows->count * sizeof(*cursors);

	for (; attribute->also != NULL; attribute = attribute->also)
	{
		memcpy(cursors, decoder->cursors, size_bytes);
		decode_attribute(decoder, present, attribute);
		memcpy(decoder->cursors, cursors, size_bytes);
	}
	decode_attribute(decoder, present, attribute);
}

static Present
find_present(Decoder *decoder, int index)
{
	const Attribute *attribute = &decoder->attributes[index];
	int				 count = 0;

	for (int row = 0; row < decoder->rows->count; row++)
	{
		HeapTupleHeader tuple = decoder->rows->tuples[row];
		bool			predates = index >= HeapTupleHeaderGetNatts(tuple);

		if (!predates &&
			!(tuple->t_infomask & HEAP_HASNULL && att_isnull(index, tuple->t_bits)))
			decoder->some_rows[count++] = row;
		else if (attribute->key != NULL)
		{
			for (const Attribute *each = attribute; each != NULL; each = each->also)
				store_absent(decoder, each, decoder->first_row + row, predates);
		}
	}
	return (Present){decoder->some_rows, count};
}

/* Sets the cursors, and says whether every tuple stores every attribute. */
static bool
start_cursors(Decoder *decoder)
{
	const PageRows *rows = decoder->rows;
	int				count = rows->count;
	size_t			skipped_bytes = decoder->skipped_bytes;
	int				infomasks = 0;
	int				natts = MaxHeapAttributeNumber;

	for (int row = 0; row < count; row++)
	{
		HeapTupleHeader tuple = rows->tuples[row];

		decoder->cursors[row] = (const char *) tuple + tuple->t_hoff + skipped_bytes;
		infomasks |= tuple->t_infomask;
		natts = Min(natts, HeapTupleHeaderGetNatts(tuple));
	}
	if (!(infomasks & HEAP_HASNULL) && natts >= decoder->nattributes)
		return true;
	for (int row = 0; row < count; row++)
		decoder->cursors[row] -= skipped_bytes;
	return false;
}

/* Prefetches the step's share of a page. */
static void
prefetch_part(const char *page, int step, int nsteps)
{
	int nlines = BLCKSZ / CACHE_LINE_BYTES;

	for (int line = nlines * step / nsteps; line < nlines * (step + 1) / nsteps; line++)
		__builtin_prefetch(page + line * CACHE_LINE_BYTES, 0, 2);
}

/*
 * Stores the rows from "first_row" on, in vectors that have room for them.  The
 * memory of "next_page", unless NULL, is fetched between the attributes.
 */
void
gpuq6_decode_page(Decoder *decoder, const PageRows *rows, Vector *vectors,
				  uint32 first_row, const char *next_page)
{
	Present present = {decoder->every_row, rows->count};
	bool	complete;
	int		first;

	if (decoder->nattributes == 0)
		return;
	decoder->rows = rows;
	decoder->vectors = vectors;
	decoder->first_row = first_row;
	complete = start_cursors(decoder);
	first = complete ? decoder->nskipped : 0;

	for (int i = first; i < decoder->nattributes; i++)
	{
		const Attribute *attribute = &decoder->attributes[i];

		if (next_page != NULL && rows->count >= PREFETCH_MIN_ROWS)
			prefetch_part(next_page, i - first, decoder->nattributes - first);
		if (!complete)
			present = find_present(decoder, i);

		if (attribute->key != NULL)
			decode_encodings(decoder, present, attribute);
		else if (attribute->length == -1)
			skip_values(decoder, present, -1, attribute->alignment);
		else
			skip_values(decoder, present, attribute->length, attribute->alignment);
	}
}
