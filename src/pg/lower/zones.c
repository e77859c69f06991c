/*
 * zones.c
 *	  Between instants and the local times of a zone.
 *
 * The kernel searches a list of the changes of the clocks, taken from PostgreSQL's
 * own zone data.  A local time has the old offset up to the time that the clocks
 * are changed to, and the new one from there on.  That is what
 * DetermineTimeZoneOffset() comes to, for times that are skipped and for those that
 * occur twice.
 *
 * A rule that goes on for ever is followed only between two years; outside them, a time
 * faults.
 */
#include "postgres.h"

#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "pg/compat.h"
#include "pg/lower/codebook.h"
#include "pg/lower/zones.h"

/* 1800 and 2200. */
#define FIRST_TIME INT64CONST(-5364662400)
#define LAST_TIME INT64CONST(7258118400)

#define MAX_CHANGES 1000

/* Saying so keeps a kernel's arithmetic within 64 bits. */
#define MAX_OFFSET_USECS USECS_PER_DAY

/* Of each kind of time.  The element after the last is for the kernel to read. */
typedef struct Changes
{
	pg_tz *tz;
	uint32 count;
	int64  instants[MAX_CHANGES + 1];
	int64  locals[MAX_CHANGES + 1];
	Vector offsets; /* in seconds, before each change and after the last */
} Changes;

/* A pg_tz is never freed or changed, so its address will do to recognize it. */
static Changes *recent[4];
static int		next_recent;

static bool
next_change(pg_tz *tz, pg_time_t *time, long *before, long *after)
{
	pg_time_t from = *time;
	int		  is_dst;

	return pg_next_dst_boundary(&from, before, &is_dst, time, after, &is_dst, tz) == 1;
}

static void
add_change(Changes *changes, pg_time_t time, long offset)
{
	changes->instants[changes->count] = time_t_to_timestamptz(time);
	changes->locals[changes->count] = time_t_to_timestamptz(time + offset);
	gpuq6_vector_set(&changes->offsets, ++changes->count, offset);
}

static void
list_changes(Changes *changes, pg_tz *tz)
{
	pg_time_t earliest = timestamptz_to_time_t(MIN_TIMESTAMP);
	pg_time_t time = FIRST_TIME;
	long	  before = 0;
	long	  after;
	bool	  begins_earlier =
		next_change(tz, &earliest, &before, &after) && earliest <= FIRST_TIME;
	bool found = next_change(tz, &time, &before, &after);

	changes->count = 0;
	gpuq6_vector_reset(&changes->offsets);
	gpuq6_vector_set(&changes->offsets, 0, before);
	if (begins_earlier)
	{
		gpuq6_vector_mark(&changes->offsets, 0, MARK_UNFIT);
		add_change(changes, FIRST_TIME, before);
	}
	for (; found && time < LAST_TIME && changes->count < MAX_CHANGES - 1;
		 found = next_change(tz, &time, &before, &after))
	{
		if (after != before)
			add_change(changes, time, after);
	}
	if (found)
	{
		add_change(changes, time - SECS_PER_DAY, before);
		gpuq6_vector_mark(&changes->offsets, changes->count, MARK_UNFIT);
	}
	changes->tz = tz;
}

static const Changes *
find_changes(pg_tz *tz)
{
	Changes **place = &recent[next_recent];

	for (size_t i = 0; i < lengthof(recent); i++)
	{
		if (recent[i] != NULL && recent[i]->tz == tz)
			return recent[i];
	}
	if (*place == NULL)
	{
		MemoryContext outer = MemoryContextSwitchTo(TopMemoryContext);
		Changes		 *changes = palloc0(sizeof(Changes));

		gpuq6_vector_init(&changes->offsets, false);
		gpuq6_vector_reserve(&changes->offsets, MAX_CHANGES + 1);
		*place = changes;
		MemoryContextSwitchTo(outer);
	}
	next_recent = (next_recent + 1) % (int) lengthof(recent);
	list_changes(*place, tz);
	return *place;
}

/* As AT TIME ZONE takes it: an abbreviation, or else a zone's name. */
Zone
gpuq6_named_zone(Program *program, const Value *name)
{
	char *spelling = TextDatumGetCString(name->argument->value);
	Zone  zone = {0};
	int	  type = UNKNOWN_FIELD;
	int	  offset = 0;

	if (strlen(spelling) < TZ_STRLEN_MAX &&
		decode_zone_abbreviation(
			downcase_truncate_identifier(spelling, (int) strlen(spelling), false),
			&type, &offset, &zone.tz))
	{
		if (type == TZ || type == DTZ)
			return (Zone){.offset = offset};
		if (type == UNKNOWN_FIELD && (zone.tz = pg_tzset(spelling)) != NULL)
			return zone;
	}
	gpuq6_refuse(
		program,
		"the time zone is unknown, or an abbreviation whose meaning has changed");
	return (Zone){0};
}

/* In microseconds. */
static IrRef
offset_at(Program *program, Zone zone, IrRef time, bool is_local)
{
	const Changes *changes;
	ProgramArray   bounds = {.header = {SUMMARY_EMPTY, sizeof(int64)}};
	size_t		   size_bytes;
	IrRef		   ref;

	if (zone.tz == NULL || pg_get_timezone_offset(zone.tz, &zone.offset))
		return zone.offset == 0
				   ? gpuq6_ir_const(program, 0)
				   : gpuq6_ir_check(
						 program,
						 gpuq6_ir_arg(program, zone.offset * USECS_PER_SEC, 64),
						 -MAX_OFFSET_USECS, MAX_OFFSET_USECS);

	changes = find_changes(zone.tz);
	size_bytes = (changes->count + 1) * sizeof(int64);
	bounds.header.count = changes->count;
	bounds.elements = memcpy(
		palloc(size_bytes), is_local ? changes->locals : changes->instants, size_bytes);

	ref = gpuq6_ir(program, IR_SEARCH,
				   gpuq6_ir_array(program, IR_BOUNDS, IR_NONE, &bounds), time);
	ref = gpuq6_look_up(program, NULL, 0,
						gpuq6_pack_codes(NULL, &changes->offsets, changes->count + 1),
						ref);
	return gpuq6_ir_by(program, IR_MUL, ref, USECS_PER_SEC);
}

/* What is to be added to a finite timestamptz. */
IrRef
gpuq6_offset_at_instant(Program *program, Zone zone, IrRef instant)
{
	return offset_at(program, zone, instant, false);
}

/* What is to be subtracted from a finite timestamp. */
IrRef
gpuq6_offset_at_local(Program *program, Zone zone, IrRef local)
{
	return offset_at(program, zone, local, true);
}
