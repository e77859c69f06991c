"""Generated cubes: their cells, their weighted hierarchies, and the queries that consolidate them.

A cell has a leaf of each of four dimensions. A hierarchy has a row for each path from a leaf to
an ancestor. Values and weights are doubles whose products and sums are exact.
"""

from dataclasses import dataclass
from typing import NamedTuple

from queries import Query

LEAVES = {"x": 1748, "y": 1332, "w": 916, "z": 100}


class FanOut(NamedTuple):
    """How many paths a leaf has: "rare" if it is the seventh of "period", else "common"."""

    common: int
    rare: int
    period: int

    def __str__(self) -> str:
        return f"CASE WHEN leaf % {self.period} = 7 THEN {self.rare} ELSE {self.common} END"


FAN_OUTS = {"even": FanOut(3, 3, 1), "skewed": FanOut(1, 201, 100), "spiked": FanOut(1, 2000, 9999)}


@dataclass(frozen=True)
class Axis:
    dimension: str
    ancestors: int
    rule: str = "leaf + path"  # which ancestor a path leads to, modulo their number


@dataclass(frozen=True)
class Target:
    filled: int
    axes: tuple[Axis, Axis]
    fan_outs: tuple[str, ...] = ("even", "skewed")


@dataclass(frozen=True)
class Cube:
    name: str
    cells: int  # at scale 10
    y: str  # a cell's leaf, given its others
    targets: list[Target]


def random_leaf(dimension: str, count: object = None) -> str:
    salt = ord(dimension[0])
    return f"(hash(i * 256 + {salt}) % ({count or LEAVES[dimension]}))::integer"


TOTAL = Target(1, (Axis("x", 1), Axis("y", 1)))

# Four leaves of x share three ancestors, and occur with the leaves of 10 or 11 ancestors of y.
FAMILY = "x // 4"
SPARSE_Y = f"2 * ({FAMILY} * 3 // 2) + {random_leaf('y', f'18 + 2 * ({FAMILY} < 287)::integer')}"
SPARSE_AXES = (
    Axis("x", 1311, "leaf // 4 * 3 + (leaf + path) % 3"),
    Axis("y", 667, "leaf // 2 + (leaf + path) % 2"),
)

CUBES = [
    Cube(
        "sparse",
        41_000_000,
        SPARSE_Y,
        [
            TOTAL,
            Target(2519, (Axis("x", 11), Axis("w", 229)), tuple(FAN_OUTS)),
            Target(13971, SPARSE_AXES),
        ],
    ),
    Cube(
        "dense",
        281_000_000,
        random_leaf("y"),
        [
            TOTAL,
            Target(228, (Axis("x", 19), Axis("y", 12))),
            Target(17460, (Axis("x", 97), Axis("y", 180))),
        ],
    ),
]

PARTS = 16  # DuckDB makes each on one thread
WEIGHT = "[1, 0.5, -1, 0.25, 1][1 + (hash(leaf * 4096 + path) % 5)::integer]::double"


def hierarchy_name(target: Target, fan_out: str, axis: Axis) -> str:
    return f"{axis.dimension}_{target.filled}_{fan_out}"


def create_hierarchy(name: str, axis: Axis, paths: FanOut | int) -> str:
    return f"""CREATE TABLE {name} AS
        SELECT leaf::integer AS leaf, (({axis.rule}) % {axis.ancestors})::integer AS ancestor,
            {WEIGHT} AS weight
        FROM range({LEAVES[axis.dimension]}) leaves (leaf), range({paths}) paths (path)"""


def create_tables(cube: Cube, scale: float) -> str:
    """For DuckDB."""
    count = round(cube.cells * scale / 10)
    numbers = " UNION ALL ".join(f"FROM range({i}, {count}, {PARTS})" for i in range(PARTS))
    statements = [
        f"""CREATE TABLE cells AS
        SELECT x, ({cube.y})::integer AS y, {random_leaf("w")} AS w, {random_leaf("z")} AS z,
            {random_leaf("value", 4000)} / 4 AS value
        FROM (SELECT i, {random_leaf("x")} AS x FROM ({numbers}) numbers (i))""",
        create_hierarchy("z_total", Axis("z", 1), 1),
    ]
    statements += [
        create_hierarchy(hierarchy_name(target, fan_out, axis), axis, FAN_OUTS[fan_out])
        for target in cube.targets
        for fan_out in target.fan_outs
        for axis in target.axes
    ]
    return ";".join(statements)


def consolidation(target: Target, fan_out: str) -> Query:
    """Each run leaves out another leaf of z."""
    a, b = target.axes
    return Query(
        "SELECT a.ancestor, b.ancestor, sum(value * a.weight * b.weight * c.weight) FROM cells"
        f" JOIN {hierarchy_name(target, fan_out, a)} a ON a.leaf = {a.dimension}"
        f" JOIN {hierarchy_name(target, fan_out, b)} b ON b.leaf = {b.dimension}"
        " JOIN z_total c ON c.leaf = z WHERE c.leaf <> {leaf} GROUP BY 1, 2",
        [{"leaf": str(leaf)} for leaf in (3, 58)],
        doubles=(2,),
        in_any_order=True,
    )
