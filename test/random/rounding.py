"""How far apart two orders of accumulation can leave a float aggregate."""

import math

DOUBLE, SINGLE = 2.0**-52, 2.0**-23
UNDERFLOW = 1e-300


class Input:
    """The mean and the sum of squared deviations of one input, with bounds on their errors."""

    def __init__(self, values: list[float]) -> None:
        n = len(values)
        self.slack = 4 * (n + 4) * DOUBLE
        self.mean = sum(values) / n
        self.mean_error = self.slack * sum(map(abs, values)) / n
        self.deviations = [value - self.mean for value in values]
        self.squares = sum(d * d for d in self.deviations)
        self.spread = math.sqrt(self.squares)
        self.spread_error = self.slack * math.hypot(*values) + math.sqrt(UNDERFLOW)
        # Any plan finds no spread in one value, or in equal ones that add up exactly.
        first = values[0]
        if n == 1 or (len(set(values)) == 1 and first.is_integer() and abs(first) * n < 2**53):
            self.spread_error = 0

    def product_error(self, other: "Input") -> float:
        """That of the sum of the products of the two inputs' deviations."""
        return (
            self.spread * other.spread_error
            + other.spread * self.spread_error
            + self.spread_error * other.spread_error
        )


def tolerance(name: str, rows: list[list[float]], is_single: bool) -> float:
    """Infinite if rounding decides even whether the aggregate is NULL."""
    if not rows or not all(math.isfinite(value) for row in rows for value in row):
        return 0
    n = len(rows)
    y, x = Input([row[0] for row in rows]), Input([row[-1] for row in rows])
    xx, yy, xy = x.product_error(x), y.product_error(y), x.product_error(y)

    if name == "sum":
        return x.mean_error * n * (SINGLE / DOUBLE / 8 if is_single else 1)
    if name.startswith(("var", "covar")):
        return xy / max(n - 1, 1)
    if name.startswith("stddev"):
        return x.spread_error / math.sqrt(max(n - 1, 1))
    simple = {"avg": x.mean_error, "regr_avgx": x.mean_error, "regr_avgy": y.mean_error}
    simple |= {"regr_sxx": xx, "regr_syy": yy, "regr_sxy": xy}
    if name in simple:
        return simple[name]

    # The others divide by the spread of x, and some also by that of y.
    divisors = [x, y] if name in ("corr", "regr_r2") else [x]
    if any(divisor.spread_error == 0 for divisor in divisors):
        return 0
    if any(divisor.spread <= 4 * divisor.spread_error for divisor in divisors):
        return math.inf
    if name in ("corr", "regr_r2"):
        return 4 * (xx / x.squares + yy / y.squares)
    slope = abs(sum(a * b for a, b in zip(x.deviations, y.deviations, strict=True))) / x.squares
    slope_error = 2 * (xy + slope * xx) / x.squares
    if name == "regr_slope":
        return slope_error
    return y.mean_error + slope * x.mean_error + abs(x.mean) * slope_error
