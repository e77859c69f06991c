/*
 * prewarm.c
 *	  gpuq6_prewarm() and gpuq6_evict().
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "pg/columns.h"
#include "pg/compat.h"
#include "pg/connection.h"
#include "pg/visibility.h"
#include "pg/warm.h"

PG_FUNCTION_INFO_V1(gpuq6_prewarm);
PG_FUNCTION_INFO_V1(gpuq6_evict);

static void
deny(AclResult result, Oid relid)
{
	const char *name = get_rel_name(relid);

	if (name == NULL)
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_TABLE),
						errmsg("relation with OID %u does not exist", relid)));
	aclcheck_error(result, get_relkind_objtype(get_rel_relkind(relid)), name);
}

static void
cannot_prewarm(Relation rel, int sqlerrcode, const char *reason)
{
	ereport(ERROR, (errcode(sqlerrcode), errmsg("cannot prewarm \"%s\": %s",
												RelationGetRelationName(rel), reason)));
}

static bool
is_stored(Form_pg_attribute attribute)
{
	return !attribute->attisdropped && !attribute_is_virtual(attribute);
}

static bool
is_usual_type(Oid oid)
{
	const TypeInfo *type = gpuq6_type_info(oid);

	return type->class != CLASS_CODED || type->oid == TEXTOID ||
		   type->oid == VARCHAROID || type->oid == BPCHAROID || type->oid == UUIDOID ||
		   type_is_enum(type->oid);
}

/* Every column of the types that queries compute with or group by. */
static List *
supported_attributes(Relation rel)
{
	List *attnums = NIL;

	for (int i = 0; i < RelationGetDescr(rel)->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(rel), i);

		if (is_stored(attribute) && is_usual_type(attribute->atttypid))
			attnums = lappend_int(attnums, attribute->attnum);
	}
	return attnums;
}

static List *
named_attributes(Relation rel, ArrayType *array)
{
	List  *attnums = NIL;
	Datum *names;
	int	   count;

	deconstruct_array(array, TEXTOID, -1, false, TYPALIGN_INT, &names, NULL, &count);
	for (int i = 0; i < count; i++)
	{
		const char *name = TextDatumGetCString(names[i]);
		AttrNumber	attnum =
			 strlen(name) < NAMEDATALEN ? get_attnum(RelationGetRelid(rel), name) : 0;

		if (attnum <= 0 || !is_stored(TupleDescAttr(RelationGetDescr(rel), attnum - 1)))
			ereport(ERROR, (errcode(ERRCODE_UNDEFINED_COLUMN),
							errmsg("relation \"%s\" has no stored column \"%s\"",
								   RelationGetRelationName(rel), name)));
		attnums = list_append_unique_int(attnums, attnum);
	}
	return attnums;
}

/* With no attributes, a privilege on any column will do, as for count(*). */
static void
check_may_select(Oid relid, List *attnums)
{
	ListCell *cell;

	if (pg_class_aclcheck(relid, GetUserId(), ACL_SELECT) == ACLCHECK_OK)
		return;
	if (pg_attribute_aclcheck_all(relid, GetUserId(), ACL_SELECT, ACLMASK_ANY) !=
		ACLCHECK_OK)
		deny(ACLCHECK_NO_PRIV, relid);
	foreach(cell, attnums)
	{
		if (pg_attribute_aclcheck(relid, (AttrNumber) lfirst_int(cell), GetUserId(),
								  ACL_SELECT) != ACLCHECK_OK)
			deny(ACLCHECK_NO_PRIV, relid);
	}
}

static void
check_tables(List *tables)
{
	ListCell *cell;

	foreach(cell, tables)
	{
		Relation	table = lfirst(cell);
		const char *refusal = gpuq6_table_refusal(table);

		if (refusal != NULL)
			cannot_prewarm(table, ERRCODE_WRONG_OBJECT_TYPE, refusal);
		if (!gpuq6_table_is_keepable(table))
			cannot_prewarm(
				table, ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
				"the table is temporary, unlogged, or new in this transaction");
	}
}

/* Returns how many of the tables' pages are now resident for these columns. */
static int64
prewarm(Source *source, List *attnums)
{
	Relation		  rel = source->rel;
	Run				  run = {.engine = gpuq6_engine_info(true),
							 .program = gpuq6_program_create(source, NULL),
							 .request.flags = QUERY_INSISTENT,
							 .show_progress = true};
	const QueryStats *stats = &run.result.stats;
	int64			  resident;
	ListCell		 *cell;

	foreach(cell, attnums)
		gpuq6_want_attribute(run.program, (AttrNumber) lfirst_int(cell));
	if (!gpuq6_warm(&run))
		cannot_prewarm(rel, ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
					   run.result.error.message);

	resident = (int64) (stats->pages_resident + stats->pages_kept);
	if (resident < (int64) run.npages)
		ereport(NOTICE,
				(errmsg("%lld of the %llu pages of \"%s\" are resident",
						(long long) resident, (unsigned long long) run.npages,
						RelationGetRelationName(rel)),
				 stats->pages_kept < stats->pages_settled
					 ? errhint("Raise gpuq6.memory_limit, or name fewer columns.")
					 : errhint("The others are being written. Try again later.")));
	return resident;
}

Datum
gpuq6_prewarm(PG_FUNCTION_ARGS)
{
	Relation rel;
	Source	 source;
	List	*attnums;
	int64	 resident;

	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();

	/* Before locking, so that nobody can hold up a table that they may not read. */
	check_may_select(PG_GETARG_OID(0), NIL);
	rel = relation_open(PG_GETARG_OID(0), AccessShareLock);

	source = (Source){.rel = rel, .tables = gpuq6_open_inheritors(rel)};
	check_tables(source.tables);

	attnums = PG_ARGISNULL(1) ? supported_attributes(rel)
							  : named_attributes(rel, PG_GETARG_ARRAYTYPE_P(1));
	check_may_select(RelationGetRelid(rel), attnums);
	resident = source.tables != NIL ? prewarm(&source, attnums) : 0;
	gpuq6_close_tables(source.tables);
	relation_close(rel, NoLock);
	PG_RETURN_INT64(resident);
}

/* Without an engine nothing is resident, so a failure is no error. */
Datum
gpuq6_evict(PG_FUNCTION_ARGS)
{
	Oid		   relid = PG_GETARG_OID(0);
	EngineInfo engine;
	Reply	   reply;
	Error	   err;
	ListCell  *cell;

	if (get_rel_name(relid) == NULL || !relation_is_owned(relid))
		deny(ACLCHECK_NOT_OWNER, relid);
	engine = gpuq6_engine_info(true);
	foreach(cell, find_all_inheritors(relid, NoLock, NULL))
		(void) gpuq6_ask(&engine, MSG_EVICT, lfirst_oid(cell), &reply, &err);
	PG_RETURN_VOID();
}
