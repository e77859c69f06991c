"""Whether gpuq6's answer is the normal executor's.

Where the two differ, the normal executor is asked for evidence that one of its own plans
could differ so too: the rows behind the group, or the same query in another order.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from itertools import permutations

from connection import Connection, Result, Row
from queries import Query
from rounding import tolerance

FLOAT4, FLOAT8, BPCHAR, NUMERIC = 700, 701, 1042, 1700

Key = tuple[Hashable, ...]


def is_data_error(result: Result) -> bool:
    # A numeric NaN or infinity that is cast to another type raises "feature not supported".
    return result.sqlstate.startswith("22") or result.error.startswith("cannot convert ")


def value_of(text: str | None, type_oid: int) -> Hashable:
    """The same for values that are equal in SQL, such as 1.0 and 1.00."""
    if text is not None and type_oid == BPCHAR:
        return text.rstrip(" ")
    if text is not None and type_oid in (FLOAT4, FLOAT8, NUMERIC) and text != "NaN":
        return Decimal(text)
    return text


def differ_in_last_digit(left: str, right: str) -> bool:
    if not (Decimal(left).is_finite() and Decimal(right).is_finite()):
        return False
    scale = min(len(text.partition(".")[2]) for text in (left, right))
    return abs(Fraction(left) - Fraction(right)) <= Fraction(1, 10**scale)


class Comparison:
    def __init__(self, connection: Connection, query: Query) -> None:
        self.connection = connection
        self.query = query
        self.nkeys = len(query.keys)
        self.stock = self.ask_stock(query)
        self.inputs: dict[int, dict[Key, list[Row]]] = {}

    def ask_stock(self, query: Query | str) -> Result:
        self.connection.run("SET gpuq6.mode = off")
        return self.connection.attempt(str(query))

    def key_of(self, row: Row) -> Key:
        return tuple(value_of(row[i], self.stock.types[i][0]) for i in range(self.nkeys))

    def expressions_of(self, column: int) -> list[str]:
        if column < self.nkeys:
            return [self.query.keys[column]]
        aggregate = self.query.aggregates[column - self.nkeys]
        cast = "::float8" if len(aggregate.inputs) == 2 else ""
        inputs = [f"({sql}){cast}" for sql in aggregate.inputs]
        if aggregate.condition:
            return [f"CASE WHEN {aggregate.condition} THEN {sql} END" for sql in inputs]
        return inputs

    def inputs_of(self, column: int) -> dict[Key, list[Row]]:
        """What each group's rows contribute to the column, leaving out NULLs."""
        if column not in self.inputs:
            result = self.ask_stock(
                f"SELECT {', '.join([*self.query.keys, *self.expressions_of(column)])}"
                f" FROM {self.query.table} WHERE {' AND '.join(self.query.conditions) or 'true'}"
            )
            self.inputs[column] = defaultdict(list)
            for row in result.rows:
                if None not in row[self.nkeys :]:
                    self.inputs[column][self.key_of(row)].append(row[self.nkeys :])
        return self.inputs[column]

    def may_differ(self, column: int, key: Key, stock: str | None, ours: str | None) -> bool:
        type_oid = self.stock.types[column][0]
        if type_oid not in (FLOAT4, FLOAT8, BPCHAR, NUMERIC):
            return False
        inputs = self.inputs_of(column)[key]
        aggregate = self.query.aggregates[column - self.nkeys] if column >= self.nkeys else None
        if aggregate is None or aggregate.name in ("min", "max"):
            return value_of(stock, type_oid) == value_of(ours, type_oid) and (ours,) in inputs

        if aggregate.distinct:
            spellings = set(inputs)
            inputs = list({value_of(row[0], NUMERIC): row for row in inputs}.values())
            if len(inputs) < len(spellings) and stock and ours:
                if value_of(stock, type_oid) == value_of(ours, type_oid):
                    return True
                # The inputs' display scale decides how many digits a quotient gets.
                if type_oid == NUMERIC and aggregate.name != "sum":
                    return differ_in_last_digit(stock, ours)
        if type_oid == NUMERIC:
            return False

        floats = [[float(text or 0) for text in row] for row in inputs]
        allowed = tolerance(aggregate.name, floats, type_oid == FLOAT4)
        if not math.isfinite(allowed):
            return True
        return bool(allowed and stock and ours and abs(float(stock) - float(ours)) <= allowed)

    def has_own_spelling(self, row: Row, column: int) -> bool:
        """Whether a row of the group spells the value so.  A NULL key may be rolled up."""
        key = self.key_of(row)
        return any(
            all(ours in (None, theirs) for ours, theirs in zip(key, member, strict=True))
            and (row[column],) in inputs
            for member, inputs in self.inputs_of(column).items()
        )

    def difference_in_sets(self, ours: Result) -> str | None:
        """Groups of different sets can have the same keys, so this compares bags of rows."""
        padded = [i for i, (oid, *_) in enumerate(ours.types) if oid == BPCHAR]

        def trim(row: Row) -> Key:
            return tuple(
                value_of(text, BPCHAR) if i in padded else text for i, text in enumerate(row)
            )

        surplus = Counter(map(trim, self.stock.rows))
        surplus.subtract(map(trim, ours.rows))
        if wrong := [(row, count) for row, count in surplus.items() if count]:
            return f"stock has so many more of these rows: {wrong[:4]}"
        for row in set(ours.rows) - set(self.stock.rows):
            if not all(row[i] is None or self.has_own_spelling(row, i) for i in padded):
                return f"no row of this group has such padding: {row}"
        return None

    def difference_in_rows(self, ours: Result) -> str | None:
        stock = self.stock
        if stock.types != ours.types:
            return f"types differ\nstock: {stock.types}\ngpuq6: {ours.types}"
        if "(" in self.query.sets:
            return self.difference_in_sets(ours)
        stock_groups = {self.key_of(row): row for row in stock.rows}
        our_groups = {self.key_of(row): row for row in ours.rows}
        if len(stock.rows) != len(ours.rows) or stock_groups.keys() != our_groups.keys():
            missing = [row for key, row in stock_groups.items() if key not in our_groups]
            extra = [row for key, row in our_groups.items() if key not in stock_groups]
            return (
                f"groups differ\nstock: {len(stock.rows)} rows, alone with {missing[:3]}"
                f"\ngpuq6: {len(ours.rows)} rows, alone with {extra[:3]}"
            )
        if self.query.order and list(stock_groups) != list(our_groups):
            return "the order of the rows differs"
        for key, row in stock_groups.items():
            for column, (left, right) in enumerate(zip(row, our_groups[key], strict=True)):
                if left != right and not self.may_differ(column, key, left, right):
                    return f"column {column + 1} differs\nstock: {row}\ngpuq6: {our_groups[key]}"
        return None

    def avoid_error(self) -> bool:
        """Looks for an order of the joins and conditions that skips the rows with an error."""
        fenced = self.query.table.replace(") joined", " OFFSET 0) joined")
        for conditions in permutations(self.query.conditions):
            guards = " ".join(f"WHEN {sql} IS NOT TRUE THEN false" for sql in conditions)
            query = replace(self.query, table=fenced, conditions=[f"CASE {guards} ELSE true END"])
            if guards and not (result := self.ask_stock(query)).error:
                self.query, self.stock = query, result
                return True
        return False

    def difference(self, ours: Result) -> str | None:
        if self.stock.error and not is_data_error(self.stock):
            return f"the normal executor rejects the query: {self.stock.error}"
        if is_data_error(ours):
            if self.stock.error:
                return None
            # A plan that groups sorted rows stops at the LIMIT.
            if self.query.limit and self.ask_stock(replace(self.query, limit="")).error:
                return None
        if ours.error:
            return f"gpuq6 raised: {ours.error}\nstock: {self.stock.error or 'no error'}"
        if self.stock.error and not self.avoid_error():
            return f"gpuq6 answered\nstock raised: {self.stock.error}"
        return self.difference_in_rows(ours)
