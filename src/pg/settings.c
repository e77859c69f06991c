/*
 * settings.c
 *	  The gpuq6.* parameters.
 */
#include "postgres.h"

#include "postmaster/bgworker_internals.h"
#include "utils/guc.h"
#include "utils/plancache.h"

#include "common/protocol.h"
#include "pg/settings.h"

#define MAX_GPU_NUMBER 255
#define DEVICE_INVALID (-3)

int			   gpuq6_mode = MODE_AUTO;
int			   gpuq6_expansion = EXPANSION_AUTO;
int			   gpuq6_max_loaders = 16;
int			   gpuq6_engine_timeout_ms = 5000;
EngineSettings gpuq6_engine_settings = {.device = DEVICE_AUTO,
										.staging_size_mb = 256,
										.memory_limit_kb = -1,
										.host_memory_limit_kb = -1,
										.work_memory_limit_kb = -1};

static char *device_name;

static const struct config_enum_entry modes[] = {{"off", MODE_OFF, false},
												 {"auto", MODE_AUTO, false},
												 {"force", MODE_FORCE, false},
												 {"require", MODE_REQUIRE, false},
												 {NULL, 0, false}};

static const struct config_enum_entry expansions[] = {
	{"auto", EXPANSION_AUTO, false},
	{"loop", EXPANSION_LOOP, false},
	{"balanced", EXPANSION_BALANCED, false},
	{"sum_first", EXPANSION_SUM_FIRST, false},
	{NULL, 0, false}};

const char *
gpuq6_expansion_name(Expansion expansion)
{
	return expansions[expansion].name;
}

static void
assign_mode(int mode, void *extra)
{
	if (mode != gpuq6_mode)
		ResetPlanCache();
}

static int
parse_device(const char *name)
{
	int number;

	if (pg_strcasecmp(name, "auto") == 0)
		return DEVICE_AUTO;
	if (pg_strcasecmp(name, "cpu") == 0)
		return DEVICE_CPU;
	if (parse_int(name, &number, 0, NULL) && number >= 0 && number <= MAX_GPU_NUMBER)
		return number;
	return DEVICE_INVALID;
}

static bool
check_device(char **name, void **extra, GucSource source)
{
	if (parse_device(*name) != DEVICE_INVALID)
		return true;
	GUC_check_errdetail("The device is \"auto\", \"cpu\" or the number of a GPU.");
	return false;
}

static void
assign_device(const char *name, void *extra)
{
	if (parse_device(name) != gpuq6_engine_settings.device)
		ResetPlanCache();
	gpuq6_engine_settings.device = parse_device(name);
}

void
gpuq6_define_settings(void)
{
	EngineSettings *engine = &gpuq6_engine_settings;

	DefineCustomEnumVariable("gpuq6.mode", "Sets when aggregates are offloaded.", NULL,
							 &gpuq6_mode, gpuq6_mode, modes, PGC_USERSET, GUC_EXPLAIN,
							 NULL, assign_mode, NULL);
	DefineCustomEnumVariable("gpuq6.expansion",
							 "Sets how a join goes through many matches of a row.",
							 NULL, &gpuq6_expansion, gpuq6_expansion, expansions,
							 PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomIntVariable(
		"gpuq6.max_loaders",
		"Sets the maximum number of parallel workers that decode pages for a query.",
		NULL, &gpuq6_max_loaders, gpuq6_max_loaders, 0, MAX_PARALLEL_WORKER_LIMIT,
		PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);

	DefineCustomStringVariable("gpuq6.device", "Sets the device that runs aggregates.",
							   "\"auto\", \"cpu\" or the number of a GPU.",
							   &device_name, "auto", PGC_SIGHUP, 0, check_device,
							   assign_device, NULL);
	DefineCustomIntVariable(
		"gpuq6.memory_limit", "Sets the device memory for resident columns.",
		"-1 means half of a GPU's free memory, or an eighth of the host's memory.",
		&engine->memory_limit_kb, engine->memory_limit_kb, -1, PG_INT32_MAX, PGC_SIGHUP,
		GUC_UNIT_KB, NULL, NULL, NULL);
	DefineCustomIntVariable(
		"gpuq6.host_memory_limit",
		"Sets the host memory for resident columns that the device has no room for.",
		"-1 means an eighth of the host's memory with a GPU, and none without.",
		&engine->host_memory_limit_kb, engine->host_memory_limit_kb, -1, PG_INT32_MAX,
		PGC_SIGHUP, GUC_UNIT_KB, NULL, NULL, NULL);
	DefineCustomIntVariable(
		"gpuq6.work_memory_limit",
		"Sets the device memory for the groups and joins of all running queries.",
		"-1 means what resident columns leave, less a margin.",
		&engine->work_memory_limit_kb, engine->work_memory_limit_kb, -1, PG_INT32_MAX,
		PGC_SIGHUP, GUC_UNIT_KB, NULL, NULL, NULL);
	DefineCustomIntVariable("gpuq6.staging_size",
							"Sets the host memory for rows on their way to the device.",
							NULL, &engine->staging_size_mb, engine->staging_size_mb, 1,
							64 * 1024, PGC_SIGHUP, GUC_UNIT_MB, NULL, NULL, NULL);
	DefineCustomIntVariable(
		"gpuq6.cpu_threads",
		"Sets the number of threads that share a scan on the cpu device.",
		"0 means one for each core.", &engine->cpu_threads, engine->cpu_threads, 0,
		1024, PGC_SIGHUP, 0, NULL, NULL, NULL);
	DefineCustomIntVariable(
		"gpuq6.engine_timeout",
		"Sets the time after which an engine that does not respond is restarted.",
		"0 means never.", &gpuq6_engine_timeout_ms, gpuq6_engine_timeout_ms, 0,
		PG_INT32_MAX, PGC_SIGHUP, GUC_UNIT_MS, NULL, NULL, NULL);

	MarkGUCPrefixReserved("gpuq6");
}
