/*
 * status.c
 *	  The functions behind the views gpuq6_status and gpuq6_cache.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_attribute.h"
#include "catalog/pg_authid.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/rls.h"
#include "utils/syscache.h"

#include "pg/connection.h"

PG_FUNCTION_INFO_V1(gpuq6_status);
PG_FUNCTION_INFO_V1(gpuq6_cache);

enum
{
	STATUS_STATE,
	STATUS_REASON,
	STATUS_DEVICE,
	STATUS_ENGINE_PID,
	STATUS_MEMORY_USED,
	STATUS_MEMORY_LIMIT,
	STATUS_QUERIES,
	STATUS_FALLBACKS,
	STATUS_HOST_MEMORY_USED,
	STATUS_HOST_MEMORY_LIMIT,
	STATUS_WORK_MEMORY_USED,
	STATUS_WORK_MEMORY_LIMIT,
	STATUS_QUERIES_WAITING,
	STATUS_NCOLUMNS
};

/* These tell of all databases' columns and queries, rows that are hidden included. */
static void
hide_use_of_memory(bool *isnull)
{
	if (!has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS))
		isnull[STATUS_MEMORY_USED] = isnull[STATUS_HOST_MEMORY_USED] =
			isnull[STATUS_WORK_MEMORY_USED] = true;
}

Datum
gpuq6_status(PG_FUNCTION_ARGS)
{
	static const char *const states[] = {[ENGINE_STOPPED] = "stopped",
										 [ENGINE_STARTING] = "starting",
										 [ENGINE_READY] = "ready",
										 [ENGINE_UNAVAILABLE] = "unavailable",
										 [ENGINE_FAILED] = "failed"};
	EngineInfo				 engine = gpuq6_engine_info(true);
	EngineStatus			 status = {0};
	Error					 err = {0};
	bool					 ready = gpuq6_ask_status(&engine, &status, &err);
	Datum					 values[STATUS_NCOLUMNS];
	bool					 isnull[STATUS_NCOLUMNS];
	TupleDesc				 desc;

	if (get_call_result_type(fcinfo, NULL, &desc) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "return type must be a row type");

	/* The supervisor has yet to notice. */
	if (!ready && engine.state == ENGINE_READY)
		engine.state = ENGINE_FAILED;

	memset(isnull, !ready, sizeof(isnull));
	isnull[STATUS_STATE] = isnull[STATUS_QUERIES] = isnull[STATUS_FALLBACKS] = false;
	isnull[STATUS_REASON] = ready;
	hide_use_of_memory(isnull);

	values[STATUS_STATE] = CStringGetTextDatum(states[engine.state]);
	values[STATUS_REASON] = CStringGetTextDatum(err.message);
	values[STATUS_DEVICE] = CStringGetTextDatum(engine.text);
	values[STATUS_ENGINE_PID] = Int32GetDatum(engine.pid);
	values[STATUS_MEMORY_USED] = UInt64GetDatum(status.used_bytes);
	values[STATUS_MEMORY_LIMIT] = UInt64GetDatum(status.limit_bytes);
	values[STATUS_QUERIES] = UInt64GetDatum(gpuq6_counted_queries(true));
	values[STATUS_FALLBACKS] = UInt64GetDatum(gpuq6_counted_queries(false));
	values[STATUS_HOST_MEMORY_USED] = UInt64GetDatum(status.host_bytes);
	values[STATUS_HOST_MEMORY_LIMIT] = UInt64GetDatum(status.host_limit_bytes);
	values[STATUS_WORK_MEMORY_USED] = UInt64GetDatum(status.work_bytes);
	values[STATUS_WORK_MEMORY_LIMIT] = UInt64GetDatum(status.work_limit_bytes);
	values[STATUS_QUERIES_WAITING] = UInt64GetDatum(status.nwaiting);
	PG_RETURN_DATUM(HeapTupleGetDatum(heap_form_tuple(desc, values, isnull)));
}

static bool
may_read(Oid relid, AttrNumber attnum)
{
	bool missing = false;

	if (pg_class_aclcheck_ext(relid, GetUserId(), ACL_SELECT, &missing) !=
			ACLCHECK_OK &&
		pg_attribute_aclcheck_ext(relid, attnum, GetUserId(), ACL_SELECT, &missing) !=
			ACLCHECK_OK)
		return false;

	/* As in pg_stats: a column's size says something about all of its rows. */
	return !missing && check_enable_rls(relid, InvalidOid, true) != RLS_ENABLED;
}

static void
put_column(ReturnSetInfo *result, const ColumnStatus *column)
{
	Oid		  relid = column->table.relation;
	HeapTuple attribute = SearchSysCacheAttNum(relid, (AttrNumber) column->attnum);

	if (!HeapTupleIsValid(attribute))
		return;
	if (may_read(relid, (AttrNumber) column->attnum))
	{
		double share = (double) column->pages / Max(column->table_pages, 1);
		Datum  values[] = {
			 ObjectIdGetDatum(relid),
			 NameGetDatum(&((Form_pg_attribute) GETSTRUCT(attribute))->attname),
			 UInt64GetDatum(column->size_bytes), Float8GetDatum(Min(share, 1)),
			 UInt64GetDatum(column->hits)};
		bool isnull[lengthof(values)] = {false};

		tuplestore_putvalues(result->setResult, result->setDesc, values, isnull);
	}
	ReleaseSysCache(attribute);
}

static int
compare_columns(const void *a, const void *b)
{
	return memcmp(a, b, offsetof(ColumnStatus, table_pages));
}

/* An attribute that is stored in two columns makes one row. */
static void
put_columns(ReturnSetInfo *result, ColumnStatus *columns, size_t count)
{
	qsort(columns, count, sizeof(ColumnStatus), compare_columns);
	for (size_t i = 0; i < count; i++)
	{
		DictionaryKey dictionary = columns[i].dictionary;

		/* A partition's has the values of the others too. */
		if (dictionary.relation != 0 &&
			may_read(dictionary.relation, (AttrNumber) dictionary.attnum))
			columns[i].size_bytes += columns[i].dictionary_bytes;
		if (i + 1 < count && compare_columns(&columns[i], &columns[i + 1]) == 0)
			columns[i + 1].size_bytes += columns[i].size_bytes;
		else
			put_column(result, &columns[i]);
	}
}

/* Without an engine, nothing is resident. */
Datum
gpuq6_cache(PG_FUNCTION_ARGS)
{
	EngineInfo engine = gpuq6_engine_info(true);
	Reply	   reply;
	Error	   err;

	InitMaterializedSRF(fcinfo, 0);
	if (gpuq6_ask(&engine, MSG_LIST, InvalidOid, &reply, &err))
		put_columns((ReturnSetInfo *) fcinfo->resultinfo,
					memcpy(palloc(reply.body.left_bytes), reply.body.data,
						   reply.body.left_bytes),
					reply.body.left_bytes / sizeof(ColumnStatus));
	return (Datum) 0;
}
