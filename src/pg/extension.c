/*
 * extension.c
 *	  Whether the extension exists in this database, and what ends with it.
 *
 * Not every supported version has invalidation messages for pg_extension, so one
 * of the extension's functions stands for it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/dependency.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_proc.h"
#include "commands/extension.h"
#include "optimizer/planmain.h"
#include "utils/catcache.h"
#include "utils/inval.h"
#include "utils/syscache.h"

#include "pg/connection.h"
#include "pg/extension.h"

static Oid	  function_oid;
static uint64 changes = 1; /* to pg_proc */
static uint64 changes_seen;

static object_access_hook_type next_hook;

static void
count_change(Datum argument, int cache_id, uint32 hash)
{
	changes++;
}

static Oid
find_function(void)
{
	Oid		  extension = get_extension_oid("gpuq6", true);
	Oid		  found = InvalidOid;
	CatCList *functions;

	if (!OidIsValid(extension))
		return InvalidOid;
	functions = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum("gpuq6_why"));
	for (int i = 0; i < functions->n_members; i++)
	{
		Oid oid = ((Form_pg_proc) GETSTRUCT(&functions->members[i]->tuple))->oid;

		if (getExtensionOfObject(ProcedureRelationId, oid) == extension)
			found = oid;
	}
	ReleaseSysCacheList(functions);
	return found;
}

bool
gpuq6_extension_exists(void)
{
	static bool registered;

	if (!registered)
		CacheRegisterSyscacheCallback(PROCOID, count_change, 0);
	registered = true;

	while (changes_seen != changes)
	{
		uint64 before = changes;

		function_oid = find_function();
		changes_seen = before;
	}
	return OidIsValid(function_oid);
}

/* The plan will be made again after DROP EXTENSION. */
void
gpuq6_plan_depends_on_extension(PlannerInfo *root)
{
	record_plan_function_dependency(root, function_oid);
}

/* Should the transaction abort, all that is lost is a cache. */
static void
release_engine(void)
{
	EngineInfo	 engine = gpuq6_engine_as_it_is();
	EngineStatus status;
	Reply		 reply;
	Error		 err;

	if (gpuq6_ask(&engine, MSG_EVICT, InvalidOid, &reply, &err) &&
		gpuq6_ask_status(&engine, &status, &err) &&
		status.used_bytes + status.host_bytes + status.work_bytes == 0)
		gpuq6_stop_engine();
}

static void
access_object(ObjectAccessType access, Oid class, Oid object, int column,
			  void *argument)
{
	if (next_hook != NULL)
		next_hook(access, class, object, column, argument);
	if (access == OAT_DROP && class == ExtensionRelationId &&
		object == get_extension_oid("gpuq6", true))
		release_engine();
}

void
gpuq6_install_drop_hook(void)
{
	next_hook = object_access_hook;
	object_access_hook = access_object;
}
