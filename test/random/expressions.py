"""Random expressions of a given type.

A form is a weight and SQL with holes:

    {int4}   an expression that has a column     {@int4}  a column
    {=int4}  a literal                           {~int4}  an expression or a literal
    {a|b}    one of these                        {zone}   one of the CHOICES

T stands for the type itself.  The forms and the tame values are such that few overflow.
"""

import re
from random import Random

from data import COLUMNS, Values, make_value

ZONES = """
    UTC America/New_York Europe/Berlin Australia/Lord_Howe America/Sao_Paulo Pacific/Apia
    America/Havana Asia/Kathmandu America/St_Johns Africa/Monrovia Europe/Dublin
    Africa/Casablanca Pacific/Kiritimati <+0330>-3:30 XST5XDT,M3.2.0,M11.1.0
""".split()  # noqa: SIM905

DATE_UNITS = "day|week|month|quarter|year|decade|century|millennium"
CLOCK_UNITS = "microseconds|milliseconds|second|minute|hour"
DATE_FIELDS = f"{DATE_UNITS}|dow|isodow|doy|isoyear|epoch"

CHOICES = {
    "zone": "|".join(f"'{zone}'" for zone in [*ZONES, "EST", "MSK", "+05:45"]),
    "unit": f"{DATE_UNITS}|{CLOCK_UNITS}|hour|day|month",
    "date_field": f"{DATE_FIELDS}|julian",
    "time_field": f"{CLOCK_UNITS}|epoch",
    "field": f"{DATE_FIELDS}|{CLOCK_UNITS}|julian",
    "zone_field": "timezone|timezone_hour|timezone_minute",
    "stride": "1 second|250 ms|5 minutes|15 minutes|1 hour|90 minutes|1 day|7 days",
    "span": "1 day|-1 day|24 hours|90 minutes|1 month|-13 months|1 year|1 mon -2 days 03:04:05.6",
    "bucket": "10|60|300|3600|86400",
    "divisor": "2|3|7|10|100|(-1)|(-4)",
    "is": "<|<=|=|<>|>=|>",
    "pattern": "'a%'|'%a'|'%a%'|'_'|'__%'|''|'%'|'%1_ %'|'%\\%%'|'x\\_y%'|'日_%'|'%é'|'ab'|'% '"
    "|'%1%2%'|'S%'|'%\\\\%'",
    "stamp": "{timestamp}|{timestamptz}",
    "integer": "{int2}|{int4}|{int4}|{int8}",
    "float": "{float4}|{float8}",
}

ANY_TYPE = """
    3 CASE WHEN {bool} THEN {T} ELSE {~T} END
    1 CASE WHEN {bool} THEN {~T} WHEN {bool} THEN {~T} END
    1 CASE {@int2} WHEN 1 THEN {~T} WHEN {~int2} THEN {~T} ELSE {~T} END
    1 CASE {@text} WHEN {=text} THEN {T} WHEN {=text} THEN {~T} END
    2 COALESCE({T}, {~T})
    1 COALESCE({T}, {~T}, {=T})
    1 NULLIF({T}, {~T})
    1 {GREATEST|LEAST}({T}, {~T})
    1 {GREATEST|LEAST}({~T}, {T}, {~T})
"""

SIGNED = """
    5 ({T} {+|-} {~T})
    1 (- {T})
    2 abs({T})
"""

WHOLE = """
    2 ({T} {/|%} {divisor}::T)
    1 ({T} {/|%} NULLIF({T}, 0::T))
    1 CASE WHEN {@int2} = 0 THEN {=T} ELSE {T} / 3::T END
"""

# Conditions on a value of type T.
CONDITIONS = """
    8 ({T} {is} {=T})
    3 ({T} {is} {T})
    2 ({T} {|NOT }BETWEEN {=T} AND {~T})
    2 ({T} IS {|NOT }NULL)
    3 ({T} {|NOT }IN ({=T}, {=T}, {=T}))
    1 ({T} {|NOT }IN ({=T}, {NULL|{T}}))
    1 ({T} {= ANY|<> ALL|{is} ANY|{is} ALL} (ARRAY[{=T}, {=T}, {{=T}|NULL}]))
    2 ({T} IS {|NOT }DISTINCT FROM {~T})
"""

FORMS = {
    "int2": SIGNED + WHOLE + """
        2 ({int2} * {2|3|(-1)}::int2)
        2 ({integer} % 100)::int2
        1 {@float4}::int2
    """,
    "int4": SIGNED + WHOLE + """
        3 ({int4} * {{@int2}|{divisor}})
        2 ({int4} {+|-} {int2})
        2 {int2}::int4
        1 ({int8} % 10000)::int4
        2 {{@numeric}|{@float4}|{@float8}}::int4
        1 {bool}::int4
        2 ({date} - {~date})
        3 {length|octet_length|char_length}({{@text}|{@bpchar}})
        1 {strpos({@text}, 'a')|ascii({@text})}
        2 extract({year|month|dow|hour} FROM {stamp})::int4
        1 ({int4} / {@int2})
        1 width_bucket({{float8}|{numeric}}, {-7|0|0.1}, {0.7|1|100}, {1|3|20})
    """,
    "int8": SIGNED + WHOLE + """
        3 ({int4}::int8 * {~int4})
        2 ({int8} {+|-|*} {int2})
        2 {{int4}|{numeric}|{float8}}::int8
        2 ({int8} / {bucket} * {bucket})
        2 extract(epoch FROM {stamp})::int8
    """,
    "numeric": SIGNED + """
        4 ({numeric} * {~numeric})
        3 ({numeric} {+|-|*} {integer})
        1 ({numeric} {/|%} {{divisor}|0.3|NULLIF({numeric}, 0)})
        2 {integer}::numeric
        2 {numeric}::numeric({20, 0|22, 1|24, 4|28, 8})
        1 {{@numeric}|{@int4}}::numeric({8, 2|6, 0|7, -2})
        1 {{@money}|{@float8}|{@float4}}::numeric
        3 {round|trunc|floor|ceil|sign}({numeric})
        3 {round|trunc}({numeric}, {-2|-1|0|1|2|5})
        4 extract({field} FROM {stamp})
        1 extract({zone_field} FROM {timestamptz})
        1 extract({date_field} FROM {date})
        1 extract({time_field} FROM {time})
        2 (floor(extract(epoch FROM {stamp}) / {bucket}) * {bucket})
        1 extract(epoch FROM {{timestamp} - {~timestamp}|{timestamptz} - {~timestamptz}})
        1 CASE WHEN {bool} THEN {numeric} ELSE 0 END
    """,
    "float4": SIGNED + """
        2 ({float4} * {~float4})
        2 ({float4} / NULLIF({~float4}, 0::float4))
        2 {{integer}|{@float8}|{@numeric}}::float4
    """,
    "float8": SIGNED + """
        3 ({float8} * {~float8})
        2 ({float8} / NULLIF({~float8}, 0))
        2 ({float8} {+|-|*} {{float4}|{integer}|{numeric}})
        3 {{integer}|{float4}|{numeric}}::float8
        4 {round|trunc|floor|ceil|sign}({float8})
        1 (floor({{float8}|{integer}::float8} / {bucket}) * {bucket})
        3 date_part('{field}', {{stamp}|{stamp}|{date}})
        1 date_part({'{zone_field}', {timestamptz}|'{time_field}', {time}})
        1 ({money} / NULLIF({~money}, 0::money))
    """,
    "money": """
        4 ({money} {+|-} {~money})
        4 ({money} {*|/} {divisor})
        1 ({money} * {int2})
        1 ({money} {*|/} {1.5|0.1}::float8)
        1 {{@int4}|{@numeric}}::money
    """,
    "bool": """
        9 ({bool} {AND|OR|OR} {bool})
        3 (NOT {bool})
        3 ({bool} IS {|NOT }{TRUE|FALSE|UNKNOWN})
        1 {int4}::bool
    """,
    "date": """
        5 ({date} {+|-} {{int2}|{divisor}})
        9 {stamp}::date
    """,
    "time": """
        4 {stamp}::time
        3 ({time} {+|-} interval '{stride}')
    """,
    "timestamp": """
        9 date_trunc('{unit}', {timestamp})
        4 ({{timestamp}|{date}} {+|-} interval '{span}')
        3 date_bin('{stride}', {timestamp}, {=timestamp})
        6 ({timestamptz} AT TIME ZONE {zone})
        1 ({timestamptz} AT TIME ZONE interval '{-03:30|2 hours}')
        3 {{date}|{timestamptz}}::timestamp
        1 {timestamp}::timestamp({0|2})
        1 ({date} + {~time})
    """,
    "timestamptz": """
        9 date_trunc('{unit}', {timestamptz})
        2 date_trunc('{unit}', {timestamptz}, {zone})
        2 date_trunc('{unit}', {date})
        4 ({timestamptz} {+|-} interval '{span}')
        3 date_bin('{stride}', {timestamptz}, {=timestamptz})
        4 ({timestamp} AT TIME ZONE {zone})
        3 {{date}|{timestamp}}::timestamptz
        2 to_timestamp({{@int8}|{@float8}|{@int8} / {bucket} * {bucket}})
        2 to_timestamp(floor(extract(epoch FROM {timestamptz}) / {bucket}) * {bucket})
    """,
    "text": """
        4 {lower|upper|initcap|btrim|rtrim|reverse|md5}({@text})
        3 substring({@text} FROM {1|2} FOR {1|3})
        2 {left|right}({@text}, {1|2|-1})
        1 {replace({@text}, 'a', 'é')|split_part({@text}, ' ', 1)}
        2 ({@text} || {=text})
        2 ({@text} || {{@text}|{int2}|{bool}})
        1 {@text}::varchar({1|3})
        3 {{@bpchar}|{@mood}|{@int2}|{@bool}}::text
        3 to_char({{@date}|{@timestamp}|{@timestamptz}}, '{YYYY-MM|Dy|IYYY-IW|HH24|Q}')
        2 CASE WHEN {bool} THEN 'yes' WHEN {bool} THEN 'maybe' ELSE 'no' END
    """,
    "bpchar": "1 {@text}::char({2|8})",
    "mood": "",
    "uuid": "",
}  # fmt: skip

# Conditions that are not on one type.
MIXED_CONDITIONS = """
    5 ({{@text}|{@text}|{@bpchar}|{text}} {|NOT }LIKE {pattern})
    1 ({@text} {ILIKE {pattern}|~ '^[a-s]'})
    1 ({@text} COLLATE "C" {is} {=text})
    1 ({@bpchar} {is} {~text})
    2 ({integer} {is} {{integer}|{~numeric}|{~float8}})
    1 ({float4} {is} {{~float8}|0.1})
    1 (({timestamptz} - {~timestamptz}) {is} interval '{span}')
    2 ({{date}|{stamp}} {is} {{~date}|{~timestamp}|{~timestamptz}})
"""

KIND_WEIGHTS = {
    "int2": 3, "int4": 5, "int8": 3, "numeric": 6, "float4": 1, "float8": 3, "money": 1,
    "bool": 1, "date": 3, "time": 1, "timestamp": 3, "timestamptz": 5, "text": 6, "bpchar": 2,
    "mood": 1, "uuid": 1,
}  # fmt: skip


def split_choices(text: str) -> list[str]:
    """Splits at each | outside braces."""
    choices, depth = [""], 0
    for character in text:
        depth += (character == "{") - (character == "}")
        if character == "|" and depth == 0:
            choices.append("")
        else:
            choices[-1] += character
    return choices


class Expressions:
    def __init__(self, rng: Random, values: Values) -> None:
        self.rng = rng
        self.values = values

    def kind(self, *kinds: str) -> str:
        """One of the types, by default of all."""
        among = kinds or list(KIND_WEIGHTS)
        return self.rng.choices(among, [KIND_WEIGHTS[kind] for kind in among])[0]

    def column(self, kind: str) -> str:
        columns = [column for column in COLUMNS if column.kind == kind]
        return self.rng.choices(columns, [column.weight for column in columns])[0].name

    def literal(self, kind: str) -> str:
        name = self.column(kind)
        column = next(column for column in COLUMNS if column.name == name)
        value = make_value(self.rng, column, self.values)[:200].replace("'", "''")
        return f"NULL::{kind}" if self.rng.random() < 0.01 else f"'{value}'::{kind}"

    def expression(self, kind: str, depth: int) -> str:
        if kind == "bool" and self.rng.random() < (0.7 if depth > 0 else 0.9):
            if self.rng.random() < 0.25:
                return self.form(MIXED_CONDITIONS, kind, depth)
            return self.form(CONDITIONS, self.kind(), depth)
        if depth <= 0:
            return self.column(kind)
        return self.form(FORMS[kind] + ANY_TYPE, kind, depth - 1)

    def form(self, forms: str, kind: str, depth: int) -> str:
        weighted = re.findall(r"^ *(\d) (.*)", forms, re.M)
        _, form = self.rng.choices(weighted, [int(weight) for weight, _ in weighted])[0]
        return self.fill(re.sub(r"\bT\b", kind, form), depth)

    def fill(self, form: str, depth: int) -> str:
        sql, hole, level = "", "", 0
        for character in form:
            level += character == "{"
            if level == 0:
                sql += character
                continue
            hole += character
            level -= character == "}"
            if level == 0:
                sql += self.fill_hole(hole[1:-1], depth)
                hole = ""
        return sql

    def fill_hole(self, hole: str, depth: int) -> str:
        kind = hole.lstrip("@=~")
        if kind not in FORMS:
            return self.fill(self.rng.choice(split_choices(CHOICES.get(hole, hole))), depth)
        if hole[0] == "@":
            return self.column(kind)
        if hole[0] == "=" or (hole[0] == "~" and self.rng.random() < 0.5):
            return self.literal(kind)
        return self.expression(kind, self.rng.randint(0, depth))
