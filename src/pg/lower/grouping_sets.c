/*
 * grouping_sets.c
 *	  GROUPING SETS, ROLLUP, CUBE and GROUPING().
 *
 * The tables are grouped once, by all keys, and the engine makes each set's groups from
 * those.  A key before the query's own tells the sets apart.  In the lists here,
 * keys are numbered as the query has them.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "pg/lower/codebook.h"
#include "pg/lower/grouping_sets.h"

static int128_t
key_bit(int key)
{
	return (int128_t) 1 << (SET_KEY + 1 + key);
}

/* Each set is a list of the keys that it keeps.  Returns SET_KEY. */
IrKey
gpuq6_lower_sets(Program *program, List *sets, int nkeys)
{
	ListCell *set;
	ListCell *key;

	program->nsets = list_length(sets);
	program->sets = palloc(program->nsets * sizeof(Wide));
	foreach(set, sets)
	{
		int128_t dropped = key_bit(nkeys) - key_bit(0);

		foreach(key, (List *) lfirst(set))
			dropped &= ~key_bit(lfirst_int(key));
		program->sets[foreach_current_index(set)] = wide_from(dropped);
	}
	return (IrKey){gpuq6_ir_const(program, 0), IR_NONE};
}

/* Such a set has its one group even if there are no rows. */
bool
gpuq6_set_is_empty(const Program *program, int set)
{
	return wide_value(program->sets[set]) ==
		   key_bit(ir_result(&program->plan)->nkeys - 1) - key_bit(0);
}

static bool
finish_grouping(const Output *output, const ResultGroup *group, NullableDatum *result)
{
	int128_t set = group->keys[SET_KEY];

	if (set < 0 || set >= output->variety)
		elog(ERROR, "the gpuq6 engine returned an unknown grouping set");
	*result = (NullableDatum){UInt32GetDatum(output->codes[set])};
	return true;
}

static Value
grouping_of_group(Program *program, const Output *output)
{
	Vector bits;

	gpuq6_vector_init(&bits, false);
	gpuq6_vector_reserve(&bits, program->nsets);
	for (int set = 0; set < program->nsets; set++)
		gpuq6_vector_set(&bits, set, output->codes[set]);
	return gpuq6_value(output->type,
					   gpuq6_look_up(program, NULL, 0,
									 gpuq6_pack_codes(NULL, &bits, program->nsets),
									 gpuq6_ir_unary(program, IR_COLUMN, SET_KEY)));
}

/* Adds the output for GROUPING() of these keys, which depends on the set alone. */
void
gpuq6_lower_grouping(Program *program, List *keys)
{
	Output	 *output = gpuq6_add_output(program, gpuq6_type_info(INT4OID));
	uint32	 *bits = palloc0(program->nsets * sizeof(uint32));
	ListCell *key;

	for (int set = 0; set < program->nsets; set++)
	{
		foreach(key, keys)
			bits[set] =
				bits[set] << 1 |
				((wide_value(program->sets[set]) & key_bit(lfirst_int(key))) != 0);
	}
	output->finish = finish_grouping;
	output->lower = grouping_of_group;
	output->variety = program->nsets;
	output->codes = bits;
}
