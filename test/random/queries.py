"""Random aggregate queries.  The seed and a query's number fix it."""

from dataclasses import dataclass, field
from random import Random

from data import TABLES, Values
from expressions import KIND_WEIGHTS, ZONES, Expressions
from joins import Join

JOIN_SHARE = 0.4
EXPANSIONS = ("auto", "loop", "balanced", "sum_first", "sum_first")

INTEGERS = ("int2", "int4", "int8")
FLOATS = ("float4", "float8")
NUMBERS = (*INTEGERS, "numeric", *FLOATS)
ORDERED = tuple(kind for kind in KIND_WEIGHTS if kind not in ("bool", "uuid"))

VARIANCES = "variance var_samp var_pop stddev stddev_samp stddev_pop"
REGRESSIONS = """corr covar_pop covar_samp regr_count regr_avgx regr_avgy regr_sxx regr_syy
    regr_sxy regr_slope regr_intercept regr_r2"""

# Weight, names, types of input, and number of inputs.
AGGREGATES = [
    (4, "count", (), 0),
    (4, "count", tuple(KIND_WEIGHTS), 1),
    (6, "sum", (*NUMBERS, "money"), 1),
    (3, "avg", NUMBERS, 1),
    (6, "min max", ORDERED, 1),
    (1, "bool_and bool_or every", ("bool",), 1),
    (1, "bit_and bit_or", INTEGERS, 1),
    (2, VARIANCES, NUMBERS, 1),
    (2, REGRESSIONS, NUMBERS, 2),
]


@dataclass
class Aggregate:
    name: str
    kind: str  # of its first input
    inputs: list[str]
    distinct: bool
    condition: str

    def __str__(self) -> str:
        call = f"{self.name}({'DISTINCT ' * self.distinct}{', '.join(self.inputs) or '*'})"
        return f"{call} FILTER (WHERE {self.condition})" if self.condition else call

    def is_reproducible(self) -> bool:
        """Whether every plan gives it an equal value, so that it may pick the rows."""
        if self.name in ("count", "regr_count", "min", "max"):
            return True
        rounds = self.kind in FLOATS or len(self.inputs) == 2
        return not rounds and not (self.distinct and self.kind == "numeric")


def spell(clauses: dict[str, str]) -> str:
    return " ".join(f"{name} {text}" for name, text in clauses.items() if text)


@dataclass
class Query:
    """Its columns are the keys and then the aggregates."""

    zone: str
    table: str  # or a subquery of a join
    evicted: str  # a table, beforehand; or none
    expansion: str
    is_select_distinct: bool = False
    keys: list[str] = field(default_factory=list)
    aggregates: list[Aggregate] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)
    having: str = ""
    order: list[str] = field(default_factory=list)
    limit: str = ""
    sets: str = "{}"  # what GROUP BY makes of the keys
    sorts_outside: bool = False  # in a query around it

    def __str__(self) -> str:
        columns = ", ".join([*self.keys, *map(str, self.aggregates)])
        groups = ", ".join(str(i + 1) for i in range(len(self.keys)))
        clauses = {
            "SELECT": "DISTINCT " * self.is_select_distinct + columns,
            "FROM": self.table,
            "WHERE": " AND ".join(self.conditions),
            "GROUP BY": "" if self.is_select_distinct else groups and self.sets.format(groups),
            "HAVING": self.having,
        }
        if self.sorts_outside:
            clauses = {"SELECT": "*", "FROM": f"({spell(clauses)}) grouped"}
        return spell(clauses | {"ORDER BY": ", ".join(self.order), "LIMIT": self.limit})


class Generator:
    def __init__(self, seed: int, number: int) -> None:
        self.rng = Random(f"{seed} {number}")
        self.has_many_groups = self.chance(0.07)
        tables = [t for t in TABLES if t.name == "sparse" or not self.has_many_groups]
        self.table = self.rng.choices(tables, [table.weight for table in tables])[0]
        self.source, self.values = self.table.name, self.table.values
        if self.chance(JOIN_SHARE):
            join = Join(self.rng, self.table)
            self.source, self.values = join.subquery(), join.values
        self.expressions = Expressions(self.rng, self.values)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def count(self, *weights: int) -> int:
        """A number from zero on, by these weights."""
        return self.rng.choices(range(len(weights)), weights)[0]

    def expression(self, kind: str) -> str:
        depth = self.count(8, 7, 4, 1) if self.values is Values.TAME else self.count(6, 4, 1)
        return self.expressions.expression(kind, depth)

    def aggregate(self) -> Aggregate:
        _, names, kinds, ninputs = self.rng.choices(AGGREGATES, [a[0] for a in AGGREGATES])[0]
        name = self.rng.choice(names.split())
        kinds = tuple(self.expressions.kind(*kinds) for _ in range(ninputs))
        return Aggregate(
            name,
            kinds[0] if kinds else "",
            [self.expression(kind) for kind in kinds],
            ninputs == 1 and self.chance(0.5 if name == "count" else 0.08),
            self.expression("bool") if self.chance(0.15) else "",
        )

    def having(self) -> str:
        aggregate = self.aggregate()
        if not aggregate.is_reproducible() or self.chance(0.3):
            return self.expressions.fill("count(*) {is} {1|2|5|40}", 0)
        if aggregate.name in ("min", "max") or aggregate.kind in ("bool", "money"):
            bound = self.expressions.literal(aggregate.kind)
        else:
            bound = self.expressions.fill("{0|1|3|50.5}", 0)
        if aggregate.name == "count":
            bound = self.expressions.fill("{0|1|3|50}", 0)
        return f"{aggregate} {self.expressions.fill('{is}', 0)} {bound}"

    def total_order(self, query: Query) -> list[str]:
        nkeys = len(query.keys)
        leading = [nkeys + i for i, a in enumerate(query.aggregates) if a.is_reproducible()]
        columns = self.rng.sample(leading, min(len(leading), self.count(3, 6, 1)))
        columns += self.rng.sample(range(nkeys), nkeys)
        direction = "{| DESC}{||| NULLS FIRST| NULLS LAST}"
        return [f"{column + 1}{self.expressions.fill(direction, 0)}" for column in columns]

    def query(self) -> Query:
        evicted = self.table.name if self.chance(0.1) and self.table.name != "parted" else ""
        query = Query(self.rng.choice(ZONES), self.source, evicted, self.rng.choice(EXPANSIONS))
        if self.has_many_groups:
            query.keys = [self.rng.choice(["id", "i8", "note", "token", "wide", "epoch"])]
            nkeys, nconditions = self.count(3, 1), self.count(5, 1)
        else:
            nkeys, nconditions = self.count(5, 8, 4, 2, 1), self.count(9, 8, 2, 1)
        kinds = [self.expressions.kind() for _ in range(nkeys)]
        query.keys += map(self.expression, kinds)
        query.conditions = [self.expression("bool") for _ in range(nconditions)]

        if query.keys and self.chance(0.15):
            query.is_select_distinct = self.chance(0.6)
        else:
            query.aggregates = [self.aggregate() for _ in range(self.count(0, 5, 4, 2, 1))]
        if not query.is_select_distinct and self.chance(0.15):
            query.having = self.having()
        if query.keys and self.chance(0.8 if self.has_many_groups else 0.3):
            query.order = self.total_order(query)
            if self.chance(0.85):
                limit = "{1|3|10|10|100|2000}{||| OFFSET 1| OFFSET 25}"
                query.limit = self.expressions.fill(limit, 0)
                query.sorts_outside = self.chance(0.4)

        # The comparison cannot tell which set a row is of, so it allows for no rounding.
        kinds += [aggregate.kind for aggregate in query.aggregates]
        is_exact = (
            all(map(Aggregate.is_reproducible, query.aggregates)) and "wide" not in query.keys
        )
        if (
            is_exact
            and not {"numeric", *FLOATS} & set(kinds)
            and not query.order
            and self.chance(0.3)
        ):
            query.sets = self.rng.choice(["ROLLUP ({})", "CUBE ({})", "GROUPING SETS ({}, ())"])
        return query
