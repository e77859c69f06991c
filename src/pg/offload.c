/*
 * offload.c
 *	  An aggregate that the engine is to run, as a plan keeps it.
 *
 * A plan can hold only nodes, so each structure is packed as a list: its plain fields
 * as a bytea, those that are nodes, and the structures below it.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"

#include "pg/compat.h"
#include "pg/offload.h"

/* clang-format off */
#define REL_NODES(X) X(table_relids) X(quals) X(join_keys) X(conditions) X(filters)
#define OFFLOAD_NODES(X) X(keys) X(equalities) X(aggrefs) X(sets) X(groupings) X(having) \
	X(late_keys) X(late_clauses) X(targets) X(sort_keys) X(sort_clauses) X(limits)
/* clang-format on */

#define PLAIN_BYTES(self, first) \
	(sizeof(*(self)) - ((char *) &(self)->first - (char *) (self)))
#define PACK_PLAIN(self, first) \
	list_make1(pack_bytes(&(self)->first, PLAIN_BYTES(self, first)))
#define UNPACK_PLAIN(self, first) \
	memcpy(&(self)->first, \
		   VARDATA(DatumGetPointer(linitial_node(Const, list)->constvalue)), \
		   PLAIN_BYTES(self, first))

#define PACK(field) list = lappend(list, self->field);
#define UNPACK(field) self->field = list_nth(list, next++);

static Const *
pack_bytes(const void *bytes, size_t size_bytes)
{
	return makeConst(BYTEAOID, -1, InvalidOid, -1,
					 PointerGetDatum(cstring_to_text_with_len(bytes, (int) size_bytes)),
					 false, false);
}

static List *
pack_rel(const OffloadRel *self)
{
	List	 *list = PACK_PLAIN(self, estimate);
	ListCell *cell;

	REL_NODES(PACK)
	if (self->kind == REL_GROUPS)
		list = lappend(list, gpuq6_pack_offload(self->subquery));
	foreach(cell, self->sides)
		list = lappend(list, pack_rel(lfirst(cell)));
	return list;
}

List *
gpuq6_pack_offload(const Offload *self)
{
	List *list = PACK_PLAIN(self, keeps_ties);

	OFFLOAD_NODES(PACK)
	return lappend(list, pack_rel(self->rel));
}

static OffloadRel *
unpack_rel(List *list)
{
	OffloadRel *self = palloc0(sizeof(OffloadRel));
	int			next = 1;

	UNPACK_PLAIN(self, estimate);
	REL_NODES(UNPACK)
	if (self->kind == REL_GROUPS)
		self->subquery = gpuq6_unpack_offload(list_nth(list, next++));
	while (next < list_length(list))
		self->sides = lappend(self->sides, unpack_rel(list_nth(list, next++)));
	return self;
}

/* The expressions are still those of the list. */
Offload *
gpuq6_unpack_offload(List *list)
{
	Offload *self = palloc(sizeof(Offload));
	int		 next = 1;

	UNPACK_PLAIN(self, keeps_ties);
	OFFLOAD_NODES(UNPACK)
	self->rel = unpack_rel(list_nth(list, next));
	return self;
}

static List *
add_rels(List *rels, OffloadRel *rel)
{
	ListCell *cell;

	if (rel->subquery != NULL)
		rels = add_rels(rels, rel->subquery->rel);
	foreach(cell, rel->sides)
		rels = add_rels(rels, lfirst(cell));
	return lappend(rels, rel);
}

/* All of them, each after those that it reads.  Their varnos go from one to as many. */
List *
gpuq6_offload_rels(const Offload *offload)
{
	return add_rels(NIL, offload->rel);
}

/* Pointers to the fields that hold whatever the kernels have to evaluate. */
List *
gpuq6_offload_fields(Offload *offload)
{
	List	 *fields = NIL;
	ListCell *cell;

	foreach(cell, gpuq6_offload_rels(offload))
	{
		OffloadRel *rel = lfirst(cell);
		Offload	   *subquery = rel->subquery;

		fields = list_concat(fields, list_make4(&rel->quals, &rel->join_keys,
												&rel->conditions, &rel->filters));
		if (subquery != NULL)
			fields =
				list_concat(fields, list_make4(&subquery->keys, &subquery->aggrefs,
											   &subquery->having, &subquery->targets));
	}
	return list_concat(fields, list_make2(&offload->keys, &offload->aggrefs));
}

/* What those fields hold. */
List *
gpuq6_offload_exprs(const Offload *offload)
{
	List	 *exprs = gpuq6_offload_fields(unconstify(Offload *, offload));
	ListCell *cell;

	foreach(cell, exprs)
		lfirst(cell) = *(Node **) lfirst(cell);
	return exprs;
}
