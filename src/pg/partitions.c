/*
 * partitions.c
 *	  Which partitions and children a query has to read.
 *
 * The parent's quals are applied to every table, so reading one too many costs only
 * time.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/partition.h"
#include "nodes/makefuncs.h"

#include "partitioning/partdesc.h"
#include "partitioning/partprune.h"
#include "storage/lmgr.h"
#include "utils/partcache.h"
#include "utils/rel.h"

#include "pg/partitions.h"

/* The RelOptInfos that the planner has not pruned. */
List *
gpuq6_planned_tables(PlannerInfo *root, RelOptInfo *scan)
{
	List *tables = NIL;

	if (!root->simple_rte_array[scan->relid]->inh)
		return list_make1(scan);
	for (int i = 1; i < root->simple_rel_array_size; i++)
	{
		RelOptInfo *rel = root->simple_rel_array[i];

		if (rel != NULL && bms_equal(rel->top_parent_relids, scan->relids) &&
			!root->simple_rte_array[i]->inh && !IS_DUMMY_REL(rel))
			tables = lappend(tables, rel);
	}
	return tables;
}

/*
 * The executor's pruning is bound to Append.  With the arguments' values in the quals
 * the planner's can be used, which needs only this much of a RelOptInfo.
 */
static Bitmapset *
matching_partitions(Relation rel, PartitionDesc partitions, List *quals)
{
	PartitionKey		key = RelationGetPartitionKey(rel);
	PartitionSchemeData scheme = {.strategy = key->strategy,
								  .partnatts = key->partnatts,
								  .partopfamily = key->partopfamily,
								  .partopcintype = key->partopcintype,
								  .partcollation = key->partcollation,
								  .parttyplen = key->parttyplen,
								  .parttypbyval = key->parttypbyval,
								  .partsupfunc = key->partsupfunc};
	List			   *exprs[PARTITION_MAX_KEYS];
	RelOptInfo			info = {.type = T_RelOptInfo,
								.relid = 1,
								.part_scheme = &scheme,
								.nparts = partitions->nparts,
								.boundinfo = partitions->boundinfo,
								.partexprs = exprs,
								.baserestrictinfo = quals};

	for (int i = 0, nexprs = 0; i < key->partnatts; i++)
		exprs[i] =
			list_make1(key->partattrs[i] == 0
						   ? list_nth(key->partexprs, nexprs++)
						   : makeVar(1, key->partattrs[i], key->parttypid[i],
									 key->parttypmod[i], key->parttypcoll[i], 0));
	return prune_append_rel_partitions(&info);
}

/* Adds the tables below "rel" that no row can come from, as far as they are locked. */
static List *
add_pruned(List *pruned, Relation rel, List *quals, bool prunes_all)
{
	PartitionDirectory directory =
		CreatePartitionDirectory(CurrentMemoryContext, false);
	PartitionDesc partitions = PartitionDirectoryLookup(directory, rel);
	Bitmapset	 *matching =
		   prunes_all ? NULL : matching_partitions(rel, partitions, quals);

	for (int i = 0; i < partitions->nparts; i++)
	{
		Relation child;

		if (partitions->is_leaf[i] && !bms_is_member(i, matching))
			pruned = lappend_oid(pruned, partitions->oids[i]);
		if (partitions->is_leaf[i] ||
			!ConditionalLockRelationOid(partitions->oids[i], AccessShareLock))
			continue;
		child = try_table_open(partitions->oids[i], NoLock);
		if (child == NULL)
			continue;
		pruned =
			add_pruned(pruned, child, map_partition_varattnos(quals, 1, child, rel),
					   !bms_is_member(i, matching));
		table_close(child, NoLock);
	}
	DestroyPartitionDirectory(directory);
	return pruned;
}

/*
 * Those of the open tables that may have rows for the quals, whose Vars are of range
 * table entry 1.  The engine needs one table, so if none may, the smallest stays.
 */
List *
gpuq6_prune_tables(Relation rel, List *tables, List *quals)
{
	List	 *pruned = add_pruned(NIL, rel, quals, false);
	List	 *left = NIL;
	Relation  smallest = linitial(tables);
	ListCell *cell;

	list_sort(pruned, list_oid_cmp);
	foreach(cell, tables)
	{
		Relation table = lfirst(cell);
		ListCell wanted = {.oid_value = RelationGetRelid(table)};

		if (pruned == NIL ||
			bsearch(&wanted, list_head(pruned), list_length(pruned), sizeof(ListCell),
					(int (*)(const void *, const void *)) list_oid_cmp) == NULL)
			left = lappend(left, table);
		if (table->rd_rel->relpages < smallest->rd_rel->relpages)
			smallest = table;
	}
	return left != NIL ? left : list_make1(smallest);
}
