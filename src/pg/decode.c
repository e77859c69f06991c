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

#include "access/tupmacs.h"
#include "fmgr.h"

#include "pg/columns.h"
#include "pg/decimal.h"
#include "pg/decode.h"

typedef struct Attribute
{
	int16 length; /* as attlen */
	int16 alignment;
	int	  columns[MAX_ATTRIBUTE_COLUMNS]; /* that it is decoded into */
	int	  ncolumns;
} Attribute;

struct Decoder
{
	TupleDesc		 desc;
	const ColumnKey *columns;
	Attribute		*attributes; /* up to the last one that is wanted */
	int				 nattributes;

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

static int16
alignment_bytes(char attalign)
{
	return (int16) att_align_nominal(1, attalign);
}

Decoder *
gpuq6_decoder_create(TupleDesc desc, const ColumnKey *columns, int ncolumns)
{
	Decoder *decoder = palloc0(sizeof(Decoder));

	decoder->desc = desc;
	decoder->columns = columns;
	for (int row = 0; row < MaxHeapTuplesPerPage; row++)
		decoder->every_row[row] = row;

	decoder->attributes = palloc0(desc->natts * sizeof(Attribute));
	for (int column = 0; column < ncolumns; column++)
	{
		Attribute *attribute = &decoder->attributes[columns[column].attnum - 1];

		attribute->columns[attribute->ncolumns++] = column;
		decoder->nattributes = Max(decoder->nattributes, columns[column].attnum);
	}
	for (int i = 0; i < decoder->nattributes; i++)
	{
		Attribute *attribute = &decoder->attributes[i];

		attribute->length = TupleDescAttr(desc, i)->attlen;
		attribute->alignment = alignment_bytes(TupleDescAttr(desc, i)->attalign);
		if (decoder->nskipped == i && attribute->length > 0 && attribute->ncolumns == 0)
		{
			decoder->skipped_bytes =
				TYPEALIGN(attribute->alignment, decoder->skipped_bytes) +
				attribute->length;
			decoder->nskipped++;
		}
	}
	return decoder;
}

static void
store_numeric(const ColumnKey *key, Vector *vector, uint32 row, Datum numeric)
{
	int	   display_scale = gpuq6_display_scale(numeric);
	bool   is_free = key->encoding == ENCODE_FREE_DECIMAL;
	Scaled scaled;

	if (key->encoding == ENCODE_DISPLAY_SCALE)
	{
		gpuq6_vector_set(vector, row, Min(display_scale, MAX_FREE_SCALE));
		return;
	}
	if (is_free && display_scale <= MAX_FREE_SCALE)
		vector->piece.scale_needed = Max(vector->piece.scale_needed, display_scale);

	scaled = gpuq6_numeric_scaled(numeric, (int) key->scale);
	if (scaled.fits &&
		(is_free ? display_scale <= key->scale : display_scale == key->scale))
		gpuq6_vector_set(vector, row, scaled.value);
	else
		gpuq6_vector_mark(vector, row, MARK_UNFIT);
}

/* The general way to store a value, for all that the loops below leave. */
static pg_noinline void
store_datum(const ColumnKey *key, Vector *vector, uint32 row, Datum datum)
{
	struct varlena *plain;

	if (key->encoding < ENCODE_DECIMAL)
	{
		gpuq6_vector_set(vector, row, gpuq6_encode_simple(key->encoding, datum));
		return;
	}
	plain = PG_DETOAST_DATUM_PACKED(datum);
	store_numeric(key, vector, row, PointerGetDatum(plain));
	if (PointerGetDatum(plain) != datum)
		pfree(plain);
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

static pg_attribute_always_inline bool
encode_quickly(Encoding encoding, int16 length, int scale, const char *start,
			   int64 *value)
{
	int display_scale;

	if (encoding < ENCODE_DECIMAL)
	{
		*value = encoding == ENCODE_PRESENCE
					 ? 0
					 : gpuq6_encode_simple(encoding, fetch_att(start, true, length));
		return true;
	}
	if (encoding == ENCODE_DISPLAY_SCALE)
	{
		if (!VARATT_IS_1B(start) || VARATT_IS_1B_E(start))
			return false;
		*value = Min(gpuq6_display_scale(PointerGetDatum(start)), MAX_FREE_SCALE);
		return true;
	}
	return gpuq6_scaled_quickly(start, scale, value, &display_scale) &&
		   (encoding == ENCODE_FREE_DECIMAL || display_scale == scale);
}

/* Inlined for each encoding.  With "advance", also moves the cursors on. */
static pg_attribute_always_inline void
decode_values(Decoder *decoder, Present present, const Attribute *attribute, int column,
			  bool advance, Encoding encoding, int16 length)
{
	const ColumnKey *key = &decoder->columns[column];
	Vector			*vector = &decoder->vectors[column];
	int64			*values = vector->values + decoder->first_row;
	int16			 alignment = attribute->alignment;
	int				 scale = (int) key->scale;
	int64			 min = PG_INT64_MAX;
	int64			 max = PG_INT64_MIN;

	for (int i = 0; i < present.count; i++)
	{
		int			row = present.rows[i];
		const char *start = value_start(decoder->cursors[row], length, alignment);
		int64		value;

		if (advance)
			decoder->cursors[row] = value_end(start, length);
		if (likely(encode_quickly(encoding, length, scale, start, &value)))
		{
			values[row] = value;
			min = Min(min, value);
			max = Max(max, value);
		}
		else
			store_datum(key, vector, decoder->first_row + row, PointerGetDatum(start));
	}
	vector->piece.summary.range =
		range_hull(vector->piece.summary.range, (Range){min, max});
}

static void
decode_column(Decoder *decoder, Present present, const Attribute *attribute, int column,
			  bool advance)
{
#define DECODE(encoding, length) \
	case encoding: \
		decode_values(decoder, present, attribute, column, advance, encoding, length); \
		break

	switch ((Encoding) decoder->columns[column].encoding)
	{
		DECODE(ENCODE_PRESENCE, attribute->length);
		DECODE(ENCODE_BOOL, sizeof(bool));
		DECODE(ENCODE_INT2, sizeof(int16));
		DECODE(ENCODE_INT4, sizeof(int32));
		DECODE(ENCODE_INT8, sizeof(int64));
		DECODE(ENCODE_FLOAT4, sizeof(float4));
		DECODE(ENCODE_FLOAT8, sizeof(float8));
		DECODE(ENCODE_DECIMAL, -1);
		DECODE(ENCODE_FREE_DECIMAL, -1);
		DECODE(ENCODE_DISPLAY_SCALE, -1);
	}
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

/* Stores what a row has in place of the attribute: NULL, or the column's default. */
static void
store_absent(Decoder *decoder, int attribute_index, int row, bool predates_column)
{
	const Attribute *attribute = &decoder->attributes[attribute_index];

	for (int i = 0; i < attribute->ncolumns; i++)
	{
		const ColumnKey *key = &decoder->columns[attribute->columns[i]];
		Vector			*vector = &decoder->vectors[attribute->columns[i]];
		bool			 isnull;

		if (predates_column && key->has_missing)
			store_datum(key, vector, decoder->first_row + row,
						getmissingattr(decoder->desc, key->attnum, &isnull));
		else
			gpuq6_vector_mark(vector, decoder->first_row + row, MARK_NULL);
	}
}

static Present
find_present(Decoder *decoder, int attribute_index)
{
	int count = 0;

	for (int row = 0; row < decoder->rows->count; row++)
	{
		HeapTupleHeader tuple = decoder->rows->tuples[row];
		bool			predates = attribute_index >= HeapTupleHeaderGetNatts(tuple);

		if (predates || (tuple->t_infomask & HEAP_HASNULL &&
						 att_isnull(attribute_index, tuple->t_bits)))
			store_absent(decoder, attribute_index, row, predates);
		else
			decoder->some_rows[count++] = row;
	}
	return (Present){decoder->some_rows, count};
}

/* Sets the cursors, and says whether every tuple stores every attribute. */
static bool
start_cursors(Decoder *decoder)
{
	const PageRows *rows = decoder->rows;
	bool			complete = true;

	for (int row = 0; row < rows->count; row++)
	{
		HeapTupleHeader tuple = rows->tuples[row];

		decoder->cursors[row] = (const char *) tuple + tuple->t_hoff;
		complete &= !(tuple->t_infomask & HEAP_HASNULL) &
					(HeapTupleHeaderGetNatts(tuple) >= decoder->nattributes);
	}
	for (int row = 0; complete && row < rows->count; row++)
		decoder->cursors[row] += decoder->skipped_bytes;
	return complete;
}

/* Stores the rows from "first_row" on, in vectors that have room for them. */
void
gpuq6_decode_page(Decoder *decoder, const PageRows *rows, Vector *vectors,
				  uint32 first_row)
{
	Present present = {decoder->every_row, rows->count};
	bool	complete;

	if (decoder->nattributes == 0)
		return;
	decoder->rows = rows;
	decoder->vectors = vectors;
	decoder->first_row = first_row;
	complete = start_cursors(decoder);

	for (int i = complete ? decoder->nskipped : 0; i < decoder->nattributes; i++)
	{
		const Attribute *attribute = &decoder->attributes[i];

		if (!complete)
			present = find_present(decoder, i);
		for (int j = 0; j < attribute->ncolumns; j++)
			decode_column(decoder, present, attribute, attribute->columns[j],
						  j == attribute->ncolumns - 1);

		if (attribute->ncolumns == 0 && attribute->length == -1)
			skip_values(decoder, present, -1, attribute->alignment);
		else if (attribute->ncolumns == 0)
			skip_values(decoder, present, attribute->length, attribute->alignment);
	}
}
