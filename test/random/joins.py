"""Random joins, as subqueries that have the columns of a table.

The planner flattens such a subquery, so that any query of a table serves for a join too.
No condition here can raise an error.
"""

import re
from dataclasses import dataclass
from random import Random

from data import COLUMNS, TABLES, Table, Values

# Pairs of expressions: those that match about one row, and those that match many.
NARROW_KEYS = """
    @.id=#.id  @.id/2=#.id  @.i4=#.id  @.id=#.id/3  @.id=#.i4  @.skew=#.id  @.i8=#.i8
    @.token=#.token  @.note=#.note  @.title=#.note  @.long_pad=#.long_pad  @.price=#.price
    @.wide=#.wide  @.id=#.price  @.id%1000*1000000007::int8=#.id*1000000007::int8
""".split()  # noqa: SIM905
WIDE_KEYS = """
    @.few=#.few  @.i2=#.id  @.tag=#.label  @.pad=#.pad  @.pad=#.tag  @.code=#.code  @.local=#.local
    @.free=#.free  @.rate=#.free  @.f8=#.f4  @.flag=#.flag  @.d=#.d  @.d=#.ts  @.tz=#.tz
    @.feeling=#.feeling  @.owner=#.owner  @.absent=#.few  @.fee=#.fee
""".split()  # noqa: SIM905
CONDITIONS = [
    "@.i2 < #.i2",
    "@.few <> #.few",
    "(@.flag OR #.i4 > 0)",
    "@.few > 0",
    "@.i4 > 0",
    "@.i2 IS NULL",
    "#.few < 2",
    "#.tag LIKE '%a%'",
    "@.d >= #.d",
    "coalesce(@.i4, 0) >= 0",
    # Several constants for one column, which only the executor can compare.
    "@.few = 1 AND @.few = #.few AND #.few = length(current_setting('DateStyle')) % 2",
    "#.few = 1 AND #.few = length(current_setting('DateStyle')) % 2 + 1",
    "current_setting('DateStyle') = ''",
]

# What a subquery that groups can give for a column, beyond min and max.
SUMS = {"id": "count(*)::int", "i8": "sum(i2)", "free": "sum(free)", "price": "avg(rate)"}
UNORDERED = ("bool", "uuid", "text", "bpchar", "mood")


@dataclass
class Relation:
    alias: str
    sql: str
    columns: list[str]
    is_small: bool


class Join:
    def __init__(self, rng: Random, first: Table) -> None:
        self.rng = rng
        self.tables = [first]
        self.visible = [Relation("a", first.name, [column.name for column in COLUMNS], False)]
        self.aliases = iter("bcdefghij")
        self.fan_outs = 0

    @property
    def values(self) -> Values:
        return max((table.values for table in self.tables), key=lambda values: values.value)

    def grouped(self, table: str) -> tuple[str, list[str]]:
        key = self.rng.choice(["i4", "skew", "note", "token", "price", "few", "tag", "d"])
        results = {
            column.name: f"{self.rng.choice(['min', 'max'])}({column.name})"
            for column in COLUMNS
            if column.kind not in (*UNORDERED, "numeric", "float4", "float8")
        }
        results |= SUMS | {key: key}
        having = self.rng.choice(["", "", " HAVING count(*) > 1", " HAVING min(i2) < 50"])
        targets = ", ".join(f"{sql} AS {name}" for name, sql in results.items())
        return f"(SELECT {targets} FROM {table} GROUP BY {key}{having})", list(results)

    def relation(self) -> Relation:
        table = self.rng.choices(TABLES, [table.weight for table in TABLES])[0]
        self.tables.append(table)
        columns = [column.name for column in COLUMNS]
        sql = self.rng.choices(
            [
                "{}",
                "{}_barrier",
                "(SELECT * FROM {} WHERE id < 30)",
                "(SELECT * FROM {} WHERE id < 30 OFFSET 0)",
                "(SELECT * FROM {} ORDER BY id, token LIMIT 25)",
                "grouped",
            ],
            [7, 3, 5, 1, 2, 3],
        )[0]
        is_small = table.nrows < 30 or "id" in sql
        if sql == "grouped":
            sql, columns = self.grouped(table.name)
        return Relation(next(self.aliases), sql.format(table.name), columns, is_small)

    def pick(self, forms: list[str], outers: list[Relation], inner: Relation) -> list[str]:
        """One of the forms, filled in, or none if the relations lack the columns."""
        outer = self.rng.choice(outers)
        for form in self.rng.sample(forms, len(forms)):
            used = re.findall(r"([@#])\.(\w+)", form)
            if all(name in (outer if side == "@" else inner).columns for side, name in used):
                return [form.replace("@", outer.alias).replace("#", inner.alias)]
        return []

    def condition(self, outers: list[Relation], inner: Relation) -> str:
        fans_out = inner.is_small and self.fan_outs < 2 and self.rng.random() < 0.7
        self.fan_outs += fans_out
        terms = self.pick(WIDE_KEYS if fans_out else NARROW_KEYS, outers, inner)
        if terms and self.rng.random() < 0.2:
            terms += self.pick(WIDE_KEYS, outers, inner)
        if terms and self.rng.random() < 0.35:
            terms += self.pick(CONDITIONS, outers, inner)
        return " AND ".join(terms or ["false"])

    def inner_side(self) -> tuple[str, list[Relation]]:
        first = self.relation()
        if self.rng.random() < 0.8:
            return f"{first.sql} {first.alias}", [first]
        second = self.relation()
        kind = self.rng.choice(["JOIN", "LEFT JOIN"])
        on = self.condition([first], second)
        return f"({first.sql} {first.alias} {kind} {second.sql} {second.alias} ON {on})", [
            first,
            second,
        ]

    def column(self, name: str) -> str:
        owners = [relation.alias for relation in self.visible if name in relation.columns]
        if self.rng.random() < 0.05:
            return f"coalesce({self.rng.choice(owners)}.{name}, a.{name}) AS {name}"
        return f"{self.rng.choice(owners)}.{name}"

    def subquery(self) -> str:
        source, tests = f"{self.tables[0].name}{self.rng.choice(['', '', '_barrier'])} a", []
        for _ in range(self.rng.choices([1, 2, 3], [5, 3, 1])[0]):
            kind = self.rng.choices(["JOIN", "LEFT JOIN", "EXISTS", "NOT EXISTS"], [6, 4, 2, 1])[0]
            side, relations = self.inner_side()
            on = self.condition(self.visible, relations[0])
            if "EXISTS" in kind:
                tests.append(f"{kind} (SELECT FROM {side} WHERE {on})")
            else:
                source += f" {kind} {side} ON {on}"
                self.visible += relations
        columns = ", ".join(self.column(column.name) for column in COLUMNS)
        return f"(SELECT {columns} FROM {source} WHERE {' AND '.join(tests) or 'true'}) joined"
