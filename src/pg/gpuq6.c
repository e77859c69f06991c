/*
 * gpuq6.c
 *	  Loading the library, and arranging for later connections to load it.
 */
#include "postgres.h"

#include "commands/dbcommands.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/plancache.h"
#include "utils/varlena.h"

#include "pg/compat.h"
#include "pg/extension.h"
#include "pg/planner.h"
#include "pg/scan.h"
#include "pg/settings.h"
#include "pg/state.h"

PG_MODULE_MAGIC;

PG_FUNCTION_INFO_V1(gpuq6_on_create);
PG_FUNCTION_INFO_V1(gpuq6_on_login);

extern PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	gpuq6_note_library_loaded();
	gpuq6_define_settings();
	RegisterCustomScanMethods(&gpuq6_scan_methods);
	gpuq6_install_planner_hook();
	gpuq6_install_drop_hook();
}

/* By the time this is called, it has served its purpose. */
Datum
gpuq6_on_login(PG_FUNCTION_ARGS)
{
	PG_RETURN_VOID();
}

static List *
split_libraries(const char *setting)
{
	List *libraries = NIL;

	(void) SplitDirectoriesString(pstrdup(setting), ',', &libraries);
	return libraries;
}

static bool
names_this_library(const char *setting)
{
	ListCell *cell;

	foreach(cell, split_libraries(setting))
	{
		const char *path = lfirst(cell);
		const char *slash = last_dir_separator(path);
		const char *file = slash != NULL ? slash + 1 : path;

		if (strcmp(file, "gpuq6") == 0 || strcmp(file, "gpuq6" DLSUFFIX) == 0)
			return true;
	}
	return false;
}

/* The command keeps the libraries that this database's sessions already load. */
static void
advise_preloading(void)
{
	StringInfoData libraries;
	ListCell	  *cell;

	initStringInfo(&libraries);
	foreach(cell, split_libraries(session_preload_libraries_string))
		appendStringInfo(&libraries, "%s, ", quote_literal_cstr(lfirst(cell)));

	ereport(
		NOTICE,
		(errmsg("to use gpuq6 in later connections too, run: "
				"ALTER DATABASE %s SET session_preload_libraries = %s'gpuq6';",
				quote_identifier(get_database_name(MyDatabaseId)), libraries.data),
		 errdetail("A server that lacks the library then refuses connections to this "
				   "database, so install gpuq6 on standbys first."),
		 errhint("To get back in, connect with "
				 "PGOPTIONS='-c session_preload_libraries='.")));
}

/* The last step of CREATE EXTENSION. */
Datum
gpuq6_on_create(PG_FUNCTION_ARGS)
{
	EngineInfo engine = gpuq6_engine_info(true);

	ResetPlanCache();

	if (engine.state != ENGINE_READY)
		ereport(NOTICE,
				(errmsg("queries will run on the normal executor: %s", engine.text)));

	if (HAVE_LOGIN_TRIGGERS)
		ereport(
			NOTICE,
			(errmsg("every connection to this database now loads gpuq6"),
			 errdetail("A server that lacks the library refuses connections to this "
					   "database, so install gpuq6 on standbys first."),
			 errhint(
				 "To get back in, connect with PGOPTIONS='-c event_triggers=off'.")));
	else if (!names_this_library(shared_preload_libraries_string) &&
			 !names_this_library(session_preload_libraries_string))
		advise_preloading();
	PG_RETURN_VOID();
}
