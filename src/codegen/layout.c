/*
 * layout.c
 *	  Laying out a table of groups, or a side, for what it may have to hold.
 *
 * cuda/groups.h has the format.  Bases and shifts reach a kernel as arguments, so it
 * depends only on how many words each key and each cell has.
 */
#include "codegen/layout.h"

#define MAX_PACKED_BITS 63

/* Bounds the pipeline's keys and cells.  The caller sets the number of rows. */
void
domain_derive(const Inputs *inputs, Domain *domain)
{
	const IrPlan	 *plan = inputs->plan;
	const IrPipeline *pipeline = inputs->pipeline;
	Facts			  facts[IR_MAX_EXPRS];
	Range			  ranges[IR_MAX_EXPRS];

	facts_derive(inputs, true, facts, ranges);
	domain->nrows = 0;
	domain->nkeys = pipeline->nkeys;
	domain->ncells = ir_ncells(plan, pipeline);

	for (int i = 0; i < domain->nkeys; i++)
	{
		IrRef key = plan->keys[pipeline->first_key + i].value;

		domain->keys[i] =
			(Summary){.range = ranges[key], .has_nulls = facts[key].nullable};
	}
	for (int i = 0; i < domain->ncells; i++)
	{
		IrRef		input = ir_input(plan, pipeline, i);
		CellDomain *cell = &domain->cells[i];

		cell->kind = ir_cell(plan, pipeline, i)->kind;
		cell->inputs = input != IR_NONE ? ranges[input] : RANGE_EMPTY;
		cell->counts_rows = cell->kind == CELL_SUM && cell->inputs.min == 1 &&
							cell->inputs.max == 1 && !facts[input].nullable;
	}
}

void
domain_merge(Domain *into, const Domain *other)
{
	into->nrows += other->nrows;
	for (int i = 0; i < into->nkeys; i++)
		summary_merge(&into->keys[i], &other->keys[i]);
	for (int i = 0; i < into->ncells; i++)
	{
		into->cells[i].inputs =
			range_hull(into->cells[i].inputs, other->cells[i].inputs);
		into->cells[i].counts_rows &= other->cells[i].counts_rows;
	}
}

static Summary
cell_summary(const CellDomain *cell, uint64_t nrows)
{
	Range range = range_hull(cell->inputs, (Range){0, 0});

	if (cell->kind == CELL_MIN || cell->kind == CELL_MAX)
		return (Summary){.range = cell->inputs};
	if (cell->kind != CELL_SUM)
		return (Summary){.range = {INT64_MIN, INT64_MAX}};
	if (op_mul_faults(range.min, nrows) || op_mul_faults(range.max, nrows))
		return (Summary){.range = RANGE_ALL, .has_unfit = true};
	return (Summary){.range = {range.min * nrows, range.max * nrows}};
}

/*
 * Describes the groups as columns; see cuda/scan_groups.h.  A minimum or maximum of no
 * rows is outside its range, so a plan must guard it with a count.
 */
void
domain_formats(const Domain *domain, ColumnFormat *formats)
{
	for (int i = 0; i < domain->nkeys; i++)
		*formats++ = (ColumnFormat){domain->keys[i], sizeof(Wide)};
	for (int i = 0; i < domain->ncells; i++)
		*formats++ = (ColumnFormat){cell_summary(&domain->cells[i], domain->nrows),
									sizeof(Wide)};
}

static bool
range_fits(Range range, int bits)
{
	return range_within(
		range, (Range){1 - ((int128_t) 1 << bits), ((int128_t) 1 << bits) - 2});
}

/* A sum has 32 bits to spare for MAX_GROUPED_ROWS. */
static int
cell_words(const CellDomain *cell)
{
	switch (cell->kind)
	{
		case CELL_SUM:
			if (cell->counts_rows)
				return 0;
			return range_fits(cell->inputs, 31)	  ? 1
				   : range_fits(cell->inputs, 95) ? 2
												  : 3;
		case CELL_MIN:
		case CELL_MAX:
			return range_fits(cell->inputs, 63) ? 1 : 3;
		case CELL_FLOAT_PAIR:
			return 2;
		default:
			return 1;
	}
}

static int
count_bits(uint128_t value)
{
	int bits = 0;

	while (bits < 128 && value >> bits != 0)
		bits++;
	return bits;
}

/* No first word of a key is all ones, so NO_RANK comes after all ranks. */
static GroupKey
place_key(const Summary *summary, bool roomy)
{
	bool	  is_empty = range_is_empty(summary->range);
	int128_t  base = summary_base(summary) - (summary->has_nulls && !is_empty);
	uint128_t last = is_empty ? 0 : (uint128_t) summary->range.max - base;

	if (roomy && last < UINT64_MAX / 4)
	{
		base -= (int128_t) (last / 2);
		last *= 2;
	}
	return (GroupKey){.base = wide_from(base),
					  .nwords = last < UINT64_MAX ? 1 : 2,
					  .nbits = count_bits(last),
					  .nullable = summary->has_nulls};
}

/* A "roomy" layout also holds keys that are half their range away. */
void
layout_create(const Domain *domain, bool roomy, GroupLayout *layout)
{
	int nbits = 0;
	int nwords = 0;

	*layout = (GroupLayout){
		.nkeys = domain->nkeys, .ncells = domain->ncells, .cell_words = 1};
	for (int i = 0; i < domain->nkeys; i++)
	{
		layout->keys[i] = place_key(&domain->keys[i], roomy);
		nbits += layout->keys[i].nbits;
	}
	layout->is_packed = nbits <= MAX_PACKED_BITS;
	for (GroupKey *key = layout->keys; key < layout->keys + layout->nkeys; key++)
	{
		nbits -= key->nbits;
		key->shift = layout->is_packed ? nbits : 0;
		key->word = layout->is_packed ? 0 : nwords;
		nwords += key->nwords;
	}
	layout->key_words = layout->is_packed ? 1 : nwords;

	for (int i = 0; i < domain->ncells; i++)
	{
		nwords = cell_words(&domain->cells[i]);
		layout->cells[i] = (GroupCell){domain->cells[i].kind, nwords,
									   nwords > 0 ? layout->cell_words : 0};
		layout->cell_words += nwords;
	}
}

/*
 * The entries of a side: each word takes as many of the next fields as it has room for.
 */
void
layout_create_side(const Domain *domain, GroupLayout *layout)
{
	int word = 0;
	int nbits = 0; /* of it that are taken */

	*layout = (GroupLayout){.nkeys = domain->nkeys};
	for (int i = 0; i < domain->nkeys; i++)
	{
		GroupKey *field = &layout->keys[i];

		*field = place_key(&domain->keys[i], false);
		field->nbits += field->nbits == 0;
		if (nbits > 0 && nbits + field->nbits > 64)
		{
			word++;
			nbits = 0;
		}
		field->word = word;
		field->shift = nbits;
		word += field->nwords - 1;
		nbits += field->nbits;
	}
	layout->key_words = word + 1;
}

static bool
place_holds(const GroupKey *key, const Summary *summary)
{
	int128_t base = wide_value(key->base);

	if (summary->has_nulls && !key->nullable)
		return false;
	return range_is_empty(summary->range) ||
		   (summary->range.min >= base + key->nullable &&
			count_bits((uint128_t) summary->range.max - base) <= key->nbits);
}

bool
layout_holds(const GroupLayout *layout, const Domain *domain)
{
	for (int i = 0; i < domain->nkeys; i++)
	{
		if (!place_holds(&layout->keys[i], &domain->keys[i]))
			return false;
	}
	for (int i = 0; i < domain->ncells; i++)
	{
		if (cell_words(&domain->cells[i]) > layout->cells[i].nwords)
			return false;
	}
	return true;
}

/* How many of its bits a word of the keys uses. */
int
layout_word_bits(const GroupLayout *layout, int word)
{
	int nbits = 0;

	for (const GroupKey *key = layout->keys; key < layout->keys + layout->nkeys; key++)
	{
		if (key->word == word)
			nbits += key->nwords == 1 ? key->nbits : key->nbits - 64;
		else if (key->nwords == 2 && key->word + 1 == word)
			nbits += 64;
	}
	return nbits;
}

/* Whether every possible key has room in the cache of a GPU's block. */
bool
layout_has_few_groups(const GroupLayout *layout)
{
	return layout->is_packed && (uint64_t) 1 << layout_word_bits(layout, 0) <=
									(uint64_t) CACHE_ENTRIES(layout->cell_words);
}
