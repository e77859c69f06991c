/*
 * protocol.h
 *	  The messages between backends, the supervisor and the engine.
 *
 * A backend sends a request and, unless the table says otherwise, waits for its
 * reply.  Brackets mark arrays that follow the structure.
 *
 *	request									reply
 *	HELLO	Hello							none
 *	QUERY	see below						RESULT or OFFER
 *	FINISH									RESULT	see QueryOutcome
 *	FETCH									GROUPS	see GroupsHeader
 *	ABANDON									none
 *	ADMIT									ADMIT	uint64_t, zero for no
 *	STAGING									STAGING	uint64_t size, with the file
 *	NEXT	NextRequest						TASK	LoadTask
 *	ENCODE	uint64_t column, strings		CODES	[uint32_t], if the query goes on
 *	RESERVE	PieceHeader, [PieceColumn]		SLOT	Slot, [uint8_t width]
 *	SUBMIT									none
 *	STATUS	TableKey (unused)				STATUS	EngineStatus
 *	LIST	TableKey (only its database)	LIST	[ColumnStatus]
 *	EVICT	TableKey (database, relation)	EVICT	relation zero is for all
 *
 * A QUERY is a QueryRequest, the plan, [Wide] of the arguments, [Wide] of the keys that
 * each grouping set drops, [uint32_t] of the places of its sides, each array that is no
 * dictionary, [ColumnProfile] of the columns and then the fields, a View, and for each
 * table a TableRequest and [ColumnKey].  An array is either strings, or an ArrayHeader
 * and its elements.
 *
 * A side stays in its place among the connection's until another is put there, or until
 * ABANDON or ADMIT.  The latter follows a QUERY_CROWDED, and is answered once memory
 * has been reserved for another try.  That stays reserved until ABANDON.
 *
 * A QUERY that resident segments can answer gets its RESULT at once.  Any other
 * gets an OFFER.  The backend then either abandons the query, or has loaders
 * (itself and its parallel workers) take tasks with NEXT until none is left,
 * and sends FINISH.  A task yields up to two pieces, the pages that may be kept
 * and the others.  For each, the loader has the values of its dictionary columns
 * encoded, reserves a slot of the staging memory, writes the codes there, column after
 * column, and submits it.
 *
 * Closing a connection abandons whatever it had begun.
 */
#ifndef GPUQ6_PROTOCOL_H
#define GPUQ6_PROTOCOL_H

#include "common/error.h"
#include "common/segment.h"
#include "common/string_set.h"

/*
 * Relative to the data directory, where the engine runs.  Base backups,
 * pg_rewind and pg_checksums skip names that start with "pgsql_tmp".
 */
#define ENGINE_DIRECTORY "pgsql_tmp_gpuq6"
#define ENGINE_SOCKET ENGINE_DIRECTORY "/socket"

typedef enum MessageType
{
	MSG_HELLO,
	MSG_QUERY,
	MSG_OFFER,
	MSG_FINISH,
	MSG_RESULT,
	MSG_FETCH,
	MSG_GROUPS,
	MSG_ABANDON,
	MSG_ADMIT,
	MSG_STAGING,
	MSG_NEXT,
	MSG_TASK,
	MSG_ENCODE,
	MSG_CODES,
	MSG_RESERVE,
	MSG_SLOT,
	MSG_SUBMIT,
	MSG_STATUS,
	MSG_LIST,
	MSG_EVICT
} MessageType;

typedef struct Hello
{
	uint64_t nonce; /* differs for each engine process */
} Hello;

/* A table as the WAL names it.  Keys are compared as bytes, and have no padding. */
typedef struct FileKey
{
	uint32_t database;
	uint32_t tablespace;
	uint32_t number; /* zero if none of the table's pages may be kept */
} FileKey;

typedef struct TableKey
{
	FileKey	 file;
	uint32_t relation;
} TableKey;

/* The tables that one query reads share the dictionary of their parent's attribute. */
typedef struct DictionaryKey
{
	uint32_t relation; /* zero if the column has no dictionary */
	int32_t	 attnum;
} DictionaryKey;

/* Tells apart the expressions of an attribute; all zeros for the attribute itself. */
typedef struct DerivationKey
{
	uint64_t digest[2];
} DerivationKey;

typedef struct ColumnKey
{
	int16_t		  attnum;
	uint16_t	  encoding; /* how the backend turns the attribute into integers */
	uint32_t	  type;
	int32_t		  typmod;
	uint16_t	  is_capped; /* its scale does not rise to that of its values */
	uint16_t	  has_missing;
	uint64_t	  missing; /* identifies the value of rows that predate the column */
	DictionaryKey dictionary;
	DerivationKey derivation;
	int64_t		  scale; /* decimal digits kept; the engine may ask for more */
} ColumnKey;

/* Whether both hold the same thing of a table, though one may be out of date. */
static inline bool
columns_are_alike(const ColumnKey *a, const ColumnKey *b)
{
	return a->attnum == b->attnum && a->encoding == b->encoding &&
		   a->derivation.digest[0] == b->derivation.digest[0] &&
		   a->derivation.digest[1] == b->derivation.digest[1];
}

/*
 * What a plan assumes of a column.  If that is not so, the engine replies with the
 * truth, and the backend makes another plan.
 */
typedef struct ColumnProfile
{
	int64_t	 scale;
	uint32_t max_values;	/* zero unless the plan's arrays are indexed by the codes */
	uint32_t nvalues;		/* of the dictionary... */
	uint64_t dictionary_id; /* ...which is this one, or zero */
} ColumnProfile;

/* The most bytes of a dictionary that are sent to a backend. */
#define MAX_PROFILE_BYTES (64 << 20)

typedef struct ArrayHeader
{
	Summary	 summary; /* of codes */
	uint32_t width;
	uint32_t count; /* one more element follows */
} ArrayHeader;

/*
 * What a snapshot may use of the resident pages.  src/pg/visibility.c makes these, and
 * says why they are enough.
 */
typedef struct View
{
	uint64_t position; /* in the WAL, up to which changes must have been noted */
	uint64_t ticket;   /* orders the views */

	/* It sees all writers before these: of pages loaded up to its ticket, and later. */
	uint64_t horizon;
	uint64_t late_horizon;
} View;

/* While a table's seal stays the same, so do its rows.  All zeros is none. */
typedef struct Seal
{
	uint64_t map_lsns;
	uint32_t class_xmin;
	uint32_t npages;
} Seal;

#define TABLE_PATH_SIZE 96

/* Flags of a query. */
#define QUERY_IMPATIENT 1u /* prefers an OFFER to waiting for a compiler */
#define QUERY_INSISTENT 2u /* may evict columns that are in use */

/*
 * The pipeline that ranks lets the engine leave out groups that the backend would not
 * return: those that fail its filter, and those that come after "max_groups" others in
 * the order of its keys.  If the keys are not the whole order, ties must be kept.
 */
#define QUERY_KEEPS_TIES 4u

/*
 * Of the side that a query makes: it is to be joined with, and only by MATCH_ANY or
 * _NONE.
 */
#define QUERY_INDEXES_SIDE 8u
#define QUERY_MAKES_SET 16u

/* Gives up rather than wait for a later kernel, which no OFFER can foresee. */
#define QUERY_HURRIED 32u

#define MAX_SIDE_PLACES 64

/* The place of a first side that has "nstreamed" rows and no fields. */
#define PLACE_STREAMED MAX_SIDE_PLACES

/*
 * With grouping sets, the pipelines that group rows have zero as their first key.  Each
 * group that they make then goes into every set, with the set's number as that key and
 * NULL for the keys that the set drops.
 */

typedef struct QueryRequest
{
	uint16_t flags;
	uint16_t nsets;
	uint32_t ntables;
	uint64_t max_groups; /* zero for all */
	uint32_t place;		 /* for the side that it makes */
	uint32_t nstreamed;

	/* Guesses. */
	double	 passing_share;		/* of the tables' rows */
	uint64_t expected_groups;	/* in the result */
	uint64_t expected_distinct; /* in the largest set */
	uint64_t expected_partial;	/* groups */
	uint64_t expected_rows;		/* of the side */
} QueryRequest;

/* With fewer groups than this to leave out, ranking is not worth a kernel. */
#define MIN_RANKED_GROUPS 2048

typedef struct TableRequest
{
	TableKey table;
	char	 path[TABLE_PATH_SIZE]; /* the table's first file */
	uint32_t npages;
	uint32_t unused;
	Seal	 seal;
} TableRequest;

typedef struct Offer
{
	uint64_t query_id;
	uint32_t ntasks;
	uint32_t pages_to_read; /* not resident, or no longer */
	uint32_t pages_to_keep; /* of those, the ones that could become resident */
	uint32_t compiled;		/* whether no compiler is likely to be needed */
	uint32_t demand;		/* queries in a row that wanted these pages loaded */
	uint32_t unused;
} Offer;

typedef enum QueryOutcome
{
	QUERY_ANSWERED, /* followed by [Cell] or the first groups, unless it made a side */
	QUERY_OUTDATED, /* followed by a ColumnProfile and strings for each that it sent */
	QUERY_CROWDED,	/* out of memory that other queries have */
	QUERY_UNCOMPILED, /* it was hurried; the kernel is being built */
	QUERY_FAULTED,
	QUERY_FAILED
} QueryOutcome;

/*
 * Unless the count is zero, followed by a GroupLayout, by the entries with their heads,
 * and for each key that names a dictionary by a string for each group.
 */
typedef struct GroupsHeader
{
	uint64_t count;
	uint64_t left; /* for FETCH to get */

} GroupsHeader;

typedef struct QueryStats
{
	uint64_t pages_resident;
	uint64_t pages_on_host; /* of those, with any column */
	uint64_t pages_read;
	uint64_t pages_settled; /* of those read */
	uint64_t pages_kept;	/* of those settled */
	uint64_t segments_skipped;
	uint64_t bytes_copied;
	uint64_t kernels_compiled;
	uint64_t compile_ns;
	uint64_t kernel_ns;
	uint64_t groups_made;
	uint64_t groups_returned; /* of those, after ranking */
} QueryStats;

static inline void
stats_add(QueryStats *total, const QueryStats *stats)
{
	total->pages_resident += stats->pages_resident;
	total->pages_on_host += stats->pages_on_host;
	total->pages_read += stats->pages_read;
	total->pages_settled += stats->pages_settled;
	total->pages_kept += stats->pages_kept;
	total->segments_skipped += stats->segments_skipped;
	total->bytes_copied += stats->bytes_copied;
	total->kernels_compiled += stats->kernels_compiled;
	total->compile_ns += stats->compile_ns;
	total->kernel_ns += stats->kernel_ns;
	total->groups_made += stats->groups_made;
	total->groups_returned += stats->groups_returned;
}

typedef struct SideStats
{
	uint32_t nrows;
	uint32_t nkeys;	  /* distinct ones, if it has an index */
	uint32_t longest; /* run of one key */
	uint32_t form;	  /* see cuda/sides.h */
} SideStats;

typedef struct QueryResult
{
	uint32_t   outcome; /* QueryOutcome */
	uint32_t   faults;	/* if it faulted */
	QueryStats stats;
	SideStats  side;  /* if it made one */
	Error	   error; /* if it failed */
} QueryResult;

typedef struct NextRequest
{
	uint64_t query_id;
} NextRequest;

/* One without pages tells the loader to stop. */
typedef struct LoadTask
{
	uint32_t   table;	/* its place in the query */
	uint32_t   ordinal; /* how many tasks were handed out before */
	uint32_t   is_patch;
	PageBlocks blocks;
	PageSet	   pages;
	PageSet	   wanted; /* of those, to be kept if they are settled */
} LoadTask;

typedef struct PieceHeader
{
	uint64_t	keep; /* whether its pages are wanted and settled */
	PageSet		pages;
	PageWriters writers;
	RowLayout	layout;
} PieceHeader;

typedef struct PieceColumn
{
	Summary summary;
	int64_t scale_needed; /* above the key's if digits were lost */
} PieceColumn;

typedef struct Slot
{
	uint64_t granted; /* if not, the query has ended and the loader stops */
	uint64_t offset_bytes;
} Slot;

typedef struct EngineStatus
{
	uint64_t used_bytes;
	uint64_t limit_bytes;
	uint64_t host_bytes;
	uint64_t host_limit_bytes;
	uint64_t work_bytes;
	uint64_t work_limit_bytes;
	uint64_t nwaiting;
} EngineStatus;

typedef struct ColumnStatus
{
	TableKey	  table;
	int32_t		  attnum;
	uint32_t	  table_pages;
	uint64_t	  pages;
	uint64_t	  size_bytes;
	uint64_t	  hits;
	DictionaryKey dictionary;
	uint64_t	  dictionary_bytes; /* its share */
} ColumnStatus;

/*
 * The engine's standard input is a packet socket to its supervisor, who sends an
 * EngineConfig at the start and on each reload.  Only limit_bytes and work_limit_bytes
 * may differ from the first.  The engine reports itself ready once each is in force,
 * and exits at end of file.  It may also report that it wants the WAL read, and does
 * not do so again until it has had the WalChanges.
 *
 * PING_SIGNAL asks for a REPORT_ALIVE, which does not wait for any other work.  Until
 * the engine is able to answer, this signal is ignored.
 */
#define PING_SIGNAL SIGURG

typedef enum OrderType
{
	ORDER_CONFIG,
	ORDER_CHANGES
} OrderType;

#define DEVICE_AUTO (-1)
#define DEVICE_CPU (-2)

typedef struct EngineConfig
{
	uint64_t type;		  /* ORDER_CONFIG */
	Hello	 hello;		  /* what backends will send */
	int64_t	 limit_bytes; /* negative, here and in the next two: the default */
	int64_t	 host_limit_bytes;
	int64_t	 work_limit_bytes;
	uint64_t staging_bytes; /* a multiple of 1 MB */
	int32_t	 device;		/* a GPU's number, DEVICE_AUTO or DEVICE_CPU */
	uint16_t cpu_threads;	/* zero: one for each core */
	uint16_t block_threads; /* zero: the tuned size of a GPU's blocks */
} EngineConfig;

typedef struct WalRequest
{
	uint64_t from;		/* the position of the last WalChanges */
	uint64_t awaited;	/* a position that has to be reached, or zero */
	uint64_t max_bytes; /* more than these are not worth reading */
} WalRequest;

/* Stands for all of a file's pages; with no file number, for all of the database's. */
#define ALL_BLOCKS UINT32_MAX

/* The rows of a page may have changed. */
typedef struct Change
{
	FileKey	 file;
	uint32_t block;
} Change;

#define MAX_WAL_CHANGES 4096

/* Sent without the unused part of its array. */
typedef struct WalChanges
{
	uint64_t type;	   /* ORDER_CHANGES */
	uint64_t position; /* they are all from the request's up to this one... */
	uint16_t is_gap; /* ...unless the WAL was not read, and any page may have changed */
	uint16_t has_more; /* that could be read at once */
	uint32_t count;
	Change	 changes[MAX_WAL_CHANGES];
} WalChanges;

typedef enum ReportType
{
	REPORT_READY,		/* text: the device; value: its cpu threads, or zero */
	REPORT_UNAVAILABLE, /* text: the reason; the engine exits */
	REPORT_FAILED,		/* the same, where another try may succeed */
	REPORT_ALIVE,		/* value: the most pings that a step of work has lasted */
	REPORT_WANTS_WAL,
	REPORT_LOG
} ReportType;

typedef struct Report
{
	uint32_t   type; /* ReportType */
	uint32_t   value;
	WalRequest wal;
	char	   text[ERROR_MESSAGE_SIZE];
} Report;

#endif /* GPUQ6_PROTOCOL_H */
