/*
 * extension.c
 *	  Whether the extension exists in this database.
 *
 * Not every supported version has invalidation messages for pg_extension, so one
 * of the extension's functions stands for it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/dependency.h"
#include "catalog/pg_proc.h"
#include "commands/extension.h"
#include "optimizer/planmain.h"
#include "utils/catcache.h"
#include "utils/inval.h"
#include "utils/syscache.h"

#include "pg/extension.h"

static Oid	  function_oid;
static uint64 changes = 1; /* to pg_proc */
static uint64 changes_seen;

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
