"""The tables.  All have the same columns, so that any expression fits any of them."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from enum import Enum
from random import Random
from uuid import UUID

from connection import Connection, Row

SCHEMA = "gpuq6_random"
SEGMENT_PAGES = 1021

Maker = Callable[[Random], str]


def one_of(*values: str) -> Maker:
    return lambda rng: rng.choice(values)


def mostly(common: Maker, rare: Maker, share: float = 0.7) -> Maker:
    return lambda rng: (common if rng.random() < share else rare)(rng)


def number(low: int, high: int, *scales: int) -> Maker:
    def make(rng: Random) -> str:
        scale = rng.choice(scales or [0])
        return f"{Decimal(rng.randint(low * 10**scale, high * 10**scale)).scaleb(-scale):f}"

    return make


# In UTC: clock changes in New York, Berlin, Lord Howe, Sao Paulo (at midnight), Apia (a
# whole day) and Havana (midnight twice), then a leap day and the turn of an ISO year.
TURNING_POINTS = """
    2021-03-14T07:00 2021-11-07T06:00 2021-03-28T01:00 2021-10-31T01:00 2021-04-03T15:00
    2021-10-02T15:30 2018-11-04T03:00 2018-02-18T02:00 2011-12-30T10:00 2021-11-07T05:00
    2020-02-29T12:00 2021-01-01T00:00
"""


def moment(rng: Random) -> str:
    reach, step = rng.choice([(8, 900.0), (100, 1800.0), (10**10, 1e-6), (3 * 10**7, 1.0)])
    start = datetime.fromisoformat(rng.choice(TURNING_POINTS.split()))
    return str(start + timedelta(seconds=rng.randint(-reach, reach) * step))


def far_moment(zone: str = "", clock: bool = True) -> Maker:
    def make(rng: Random) -> str:
        last, era = rng.choice([(4000, " BC"), (2, " BC"), (2, ""), (2500, ""), (20000, "")])
        year = rng.choice([rng.randint(1, last), min(last, rng.randint(1880, 2101))])
        day = f"{year:04}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
        return day + (moment(rng)[10:] + zone if clock else "") + era

    return make


def uuid(rng: Random) -> str:
    return str(UUID(int=rng.getrandbits(128)))


WORDS = ("", " ", "a", "a ", "A", "ab", "ab  ", " ab", "b", "sea", "Sea", "50%", "x_y", "c:\\d")
word = one_of(*WORDS, "é", "É", "straße", "日本", "日本語 ", "🙂", "it's", "10", "9")


def phrase(rng: Random) -> str:
    return f"{word(rng)}{rng.randrange(10**5)} {word(rng)}"


MOODS = ("sad", "calm", "ok", "glad", "übermütig")


@dataclass(frozen=True)
class Column:
    name: str
    kind: str  # its type in expressions.py
    declaration: str
    tame: Maker
    limits: str = ""  # finite, and separated by commas
    specials: str = ""
    nulls: float = 0.1
    weight: int = 4


NOT_FINITE = "NaN,Infinity,-Infinity"
INFINITE = "infinity,-infinity"
INT4_LIMITS = "-2147483648,2147483647,2147483646,-1,0,65535,65536"
INT8_LIMITS = f"{-(2**63)},{2**63 - 1},{2**63 - 2},{2**53 + 1},{2**32},-1,0"
WIDE_LIMITS = f"{'9' * 24}.999999,-{'9' * 24}.999999,0.000001,0"
FREE_LIMITS = f"{2**63},-{2**63}.5,1e-12,0.000,-0.5,0.5,2.5"
FREE_SPECIALS = f"{NOT_FINITE},1e45,1e-42,{'9' * 38}"
FLOAT4_LIMITS = "-0,0,1e-45,16777216,2147483648,-1e20,0.1"
FLOAT8_LIMITS = "-0,0,5e-324,9007199254740993,9223372036854775808,-1e100,2147483647.5,0.1"
MONEY_LIMITS = "-92233720368547758.08,92233720368547758.07,0,-0.01"
DATE_LIMITS = "4714-11-24 BC,5874897-12-31,294276-12-31,0001-01-01,0001-12-31 BC,2000-01-01"
STAMP_LIMITS = "4714-11-24 00:00+00 BC,294276-12-31 23:59:59.999999+00,1999-12-31 23:59:59.5+00"
TEXT_LIMITS = f"{'x' * 127},{'é' * 300},{'ab' * 3000}"
UUID_LIMITS = f"{'0' * 32},{'f' * 32},8{'0' * 31},7{'f' * 31}"

halves = one_of("0.5", "1.5", "2.5", "-0.5", "-2.5", "0", "1", "0.125", "100")
equals = one_of("1", "1.0", "1.00", "0", "0.000", "2.5", "2.50", "-7.125")
few_uuids = one_of(*(uuid(Random(i)) for i in range(9)))
skewed = mostly(one_of("7"), number(-50, 3000), 0.9)

COLUMNS = [
    Column("id", "int4", "int NOT NULL", number(0, 3000), nulls=0),
    Column("i2", "int2", "smallint", number(-100, 100), "-32768,32767,-1,0,255,256"),
    Column("few", "int2", "smallint NOT NULL", number(0, 4), nulls=0),
    Column("i4", "int4", "int", number(-10000, 10000), INT4_LIMITS),
    Column("skew", "int4", "int", skewed, INT4_LIMITS, nulls=0.01),
    Column("absent", "int4", "int", number(0, 9), nulls=1, weight=1),
    Column("i8", "int8", "bigint", number(-(10**10), 10**10), INT8_LIMITS),
    Column("epoch", "int8", "bigint", number(1615600000, 1615800000), INT8_LIMITS, nulls=0),
    Column("price", "numeric", "numeric(12, 2)", number(-100, 9000, 2), "9999999999.99", "NaN"),
    Column("rate", "numeric", "numeric(5, 3)", mostly(number(0, 1, 2), number(-9, 9, 1))),
    Column("wide", "numeric", "numeric(30, 6)", number(-999, 999, 6), WIDE_LIMITS, weight=2),
    Column("free", "numeric", "numeric", mostly(number(-99, 99, 0, 1, 4), equals), FREE_LIMITS,
           FREE_SPECIALS),
    Column("amount", "numeric", "amount", number(0, 50, 1), "0,999999.99", weight=2),
    Column("f4", "float4", "real", mostly(number(-100, 100, 2), halves), FLOAT4_LIMITS,
           f"{NOT_FINITE},3.4028235e38"),
    Column("f8", "float8", "float8", mostly(number(-1000, 1000, 1, 9), halves), FLOAT8_LIMITS,
           f"{NOT_FINITE},1.7976931348623157e308"),
    Column("flag", "bool", "boolean", one_of("t", "f")),
    Column("fee", "money", "money", number(-50, 500, 0, 2), MONEY_LIMITS),
    Column("d", "date", "date", lambda rng: moment(rng)[:10], DATE_LIMITS, INFINITE),
    Column("far_d", "date", "date", far_moment(clock=False), DATE_LIMITS, INFINITE, weight=1),
    Column("tm", "time", "time", lambda rng: moment(rng)[11:], "00:00,24:00,23:59:59.999999"),
    Column("ts", "timestamp", "timestamp", moment, STAMP_LIMITS, INFINITE),
    Column("far_ts", "timestamp", "timestamp(3)", far_moment(), "", INFINITE, weight=1),
    Column("tz", "timestamptz", "timestamptz", lambda rng: f"{moment(rng)}+00", STAMP_LIMITS,
           INFINITE),
    Column("far_tz", "timestamptz", "timestamptz", far_moment("+00"), "", INFINITE, weight=1),
    Column("tag", "text", "text", word, TEXT_LIMITS),
    Column("label", "text", "varchar(12)", word),
    Column("code", "text", "code", one_of("k1", "k2", "K1", "k1 "), nulls=0, weight=2),
    Column("local", "text", "text COLLATE linguistic", word, weight=2),
    Column("note", "text", "text", phrase, TEXT_LIMITS, weight=3),
    Column("title", "text", "varchar(40)", mostly(phrase, word), weight=1),
    Column("pad", "bpchar", "char(6)", word),
    Column("long_pad", "bpchar", "char(20)", mostly(phrase, word), weight=2),
    Column("feeling", "mood", "mood", one_of(*MOODS)),
    Column("owner", "uuid", "uuid", few_uuids, UUID_LIMITS),
    Column("token", "uuid", "uuid", uuid, UUID_LIMITS, weight=2),
]  # fmt: skip


class Values(Enum):
    TAME = 1
    LIMITS = 2  # also the limits of each type
    SPECIALS = 3  # also NaN, infinities and very long numerics


@dataclass(frozen=True)
class Table:
    name: str
    nrows: int
    weight: int
    values: Values = Values.TAME


TABLES = [
    Table("no_rows", 0, 2),
    Table("one_row", 1, 2),
    Table("seven_rows", 7, 4),
    Table("vacuumed", 2049, 22),
    Table("updated", 3001, 12),
    Table("unvacuumed", 1025, 10),
    Table("sparse", 9001, 14),
    Table("parted", 2503, 14),
    Table("limits", 2049, 10, Values.LIMITS),
    Table("specials", 515, 7, Values.SPECIALS),
    Table("few_specials", 7, 3, Values.SPECIALS),
]


def make_value(rng: Random, column: Column, values: Values) -> str:
    if values is Values.SPECIALS and column.specials and rng.random() < 0.1:
        return rng.choice(column.specials.split(","))
    if values is not Values.TAME and column.limits and rng.random() < 0.2:
        return rng.choice(column.limits.split(","))
    return column.tame(rng)


def make_row(rng: Random, table: Table, row_id: int) -> Row:
    return str(row_id), *(
        None if rng.random() < column.nulls else make_value(rng, column, table.values)
        for column in COLUMNS[1:]
    )


def definition(columns: list[Column]) -> str:
    return ", ".join(f"{column.name} {column.declaration}" for column in columns)


def create_partitions(connection: Connection, rng: Random) -> None:
    bounds = ["FROM (0) TO (1)", "FROM (1) TO (700)", "FROM (700) TO (1900)", "FROM (-9) TO (0)"]
    for i, bound in enumerate([*(f"FOR VALUES {bound}" for bound in bounds), "DEFAULT"]):
        connection.run(f"""
            CREATE TABLE part{i} (dropped text, {definition(rng.sample(COLUMNS, len(COLUMNS)))});
            ALTER TABLE part{i} DROP dropped;
            ALTER TABLE parted ATTACH PARTITION part{i} {bound}""")


def invite_derived_columns(connection: Connection, table: Table) -> None:
    for column in COLUMNS:
        if column.kind in ("text", "bpchar"):
            connection.run(f"""ALTER TABLE {table.name} ALTER {column.name}
                SET (n_distinct = 100000, n_distinct_inherited = 100000)""")


def create_tables(connection: Connection, seed: int) -> None:
    rng = Random(f"{seed} data")
    has_icu = connection.run("SELECT FROM pg_collation WHERE collname = 'und-x-icu'")
    connection.run(f"""
        DROP SCHEMA IF EXISTS {SCHEMA} CASCADE;
        CREATE SCHEMA {SCHEMA};
        CREATE COLLATION linguistic FROM "{"und-x-icu" if has_icu else "C"}";
        CREATE DOMAIN amount AS numeric(8, 2) CHECK (VALUE >= 0);
        CREATE DOMAIN code AS varchar(4);
        CREATE TYPE mood AS ENUM ('sad', 'ok', 'glad', 'übermütig');
        ALTER TYPE mood ADD VALUE 'calm' BEFORE 'ok'""")

    for table in TABLES:
        options = {
            "parted": "PARTITION BY RANGE (id)",
            "sparse": "WITH (autovacuum_enabled = off, fillfactor = 25)",
        }.get(table.name, "WITH (autovacuum_enabled = off)")
        connection.run(f"CREATE TABLE {table.name} ({definition(COLUMNS)}) {options}")
        if table.name == "parted":
            create_partitions(connection, rng)
        if table.name in ("updated", "parted"):
            invite_derived_columns(connection, table)
        connection.copy(table.name, [make_row(rng, table, i) for i in range(table.nrows)])
        connection.run(f"{'' if table.name == 'unvacuumed' else 'VACUUM'} ANALYZE {table.name}")
        connection.run(f"""
            CREATE VIEW {table.name}_barrier WITH (security_barrier) AS
            SELECT * FROM {table.name} WHERE id % 7 > 0""")

    # The new versions land in the last segment, which then needs wider codes than the first.
    connection.run("UPDATE sparse SET skew = skew + 70000, free = free * 1.5 WHERE id > 8800")
    connection.run("VACUUM sparse")
    connection.run("""
        UPDATE updated SET i4 = i4 + 1, tag = 'fresh', price = NULL WHERE id % 97 = 0;
        DELETE FROM updated WHERE id % 211 = 0;
        UPDATE parted SET label = 'moved', id = id + 900 WHERE id % 301 = 0""")
    if connection.run(f"SELECT WHERE pg_relation_size('sparse') <= {SEGMENT_PAGES} * 8192"):
        raise RuntimeError('"sparse" must fill more than a segment')
