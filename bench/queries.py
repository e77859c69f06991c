"""TPC-H queries, with the specification's substitution parameters."""

import random
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Query:
    template: str
    parameters: list[dict[str, str]]  # the specification's validation values come first
    columns: list[str] = field(default_factory=list)  # for make_resident()
    doubles: tuple[int, ...] = ()  # the answer's columns, from 0, that are doubles in DuckDB
    known_answers: dict[float, str] = field(default_factory=dict)  # for the first values, by scale
    route: str | None = None  # what to send instead, to reach the same answer another way
    in_any_order: bool = False  # whether its rows are sorted before they are compared

    def plain(self, run: int = 0) -> str:
        return self.fill(self.template, run)

    def routed(self, run: int) -> str:
        return self.fill(self.route or self.template, run)

    def fill(self, template: str, run: int) -> str:
        return template.format(**self.parameters[run % len(self.parameters)])

    def through(self, route: str) -> "Query":
        return replace(self, route=route)


Q1 = Query(
    "SELECT l_returnflag, l_linestatus, sum(l_quantity) AS sum_qty,"
    " sum(l_extendedprice) AS sum_base_price,"
    " sum(l_extendedprice * (1 - l_discount)) AS sum_disc_price,"
    " sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)) AS sum_charge,"
    " avg(l_quantity) AS avg_qty, avg(l_extendedprice) AS avg_price,"
    " avg(l_discount) AS avg_disc, count(*) AS count_order"
    " FROM lineitem WHERE l_shipdate <= date '1998-12-01' - {delta}"
    " GROUP BY l_returnflag, l_linestatus ORDER BY l_returnflag, l_linestatus",
    # Every fifth of the specification's values, because DuckDB must answer each.
    parameters=[
        {"delta": f"interval '{days}' day"} for days in (*range(90, 121, 5), *range(60, 90, 5))
    ],
    columns=[
        "l_returnflag",
        "l_linestatus",
        "l_quantity",
        "l_extendedprice",
        "l_discount",
        "l_tax",
        "l_shipdate",
    ],
    doubles=(6, 7, 8),
)


def q6_parameters() -> list[dict[str, str]]:
    validation = (1994, 6, 24)
    choices = [(y, d, q) for y in range(1993, 1998) for d in range(2, 10) for q in (24, 25)]
    random.Random(6).shuffle(choices)
    choices.sort(key=lambda choice: choice != validation)
    return [
        {"date": f"date '{year}-01-01'", "discount": f"0.0{discount}", "quantity": str(quantity)}
        for year, discount, quantity in choices
    ]


Q6_REVENUE = "sum(l_extendedprice * l_discount)"
Q6 = Query(
    f"SELECT {Q6_REVENUE} FROM lineitem"
    " WHERE l_shipdate >= {date} AND l_shipdate < {date} + interval '1' year"
    " AND l_discount BETWEEN {discount} - 0.01 AND {discount} + 0.01 AND l_quantity < {quantity}",
    columns=["l_extendedprice", "l_discount", "l_shipdate", "l_quantity"],
    parameters=q6_parameters(),
    known_answers={1: "123141078.2283", 10: "1230113636.0101"},
)
