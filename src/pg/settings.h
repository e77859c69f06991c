/*
 * settings.h
 *	  The gpuq6.* parameters.
 */
#ifndef GPUQ6_SETTINGS_H
#define GPUQ6_SETTINGS_H

typedef enum OffloadMode
{
	MODE_OFF,
	MODE_AUTO,
	MODE_FORCE,
	MODE_REQUIRE
} OffloadMode;

/* See lower/expansion.c. */
typedef enum Expansion
{
	EXPANSION_AUTO,
	EXPANSION_LOOP,
	EXPANSION_BALANCED,
	EXPANSION_SUM_FIRST
} Expansion;

/* The server-wide ones, which the supervisor passes to the engine. */
typedef struct EngineSettings
{
	int device; /* a GPU's number, DEVICE_AUTO or DEVICE_CPU */
	int cpu_threads;
	int staging_size_mb;
	int host_memory_limit_kb;

	/* These can change without a new engine. */
	int memory_limit_kb;
	int work_memory_limit_kb;
} EngineSettings;

extern int			  gpuq6_mode;
extern int			  gpuq6_expansion;
extern int			  gpuq6_max_loaders;
extern int			  gpuq6_engine_timeout_ms;
extern EngineSettings gpuq6_engine_settings;

extern void		   gpuq6_define_settings(void);
extern const char *gpuq6_expansion_name(Expansion expansion);

#endif /* GPUQ6_SETTINGS_H */
