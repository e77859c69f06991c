"""Single-table queries as dashboards send them. Group counts in the names are for scale 10."""

from queries import Query

# Few, because DuckDB must answer each. The starts leave nearly every row in.
PARAMETERS = [
    {
        "shipped": f"l_shipdate >= date '1992-0{n + 1}-01'",
        "happened": f"e_time >= timestamptz '2024-01-0{n + 1} 00:00:00+00'",
        "month": f"timestamptz '2024-0{n}-01 00:00:00+00'",
        "quantity": str(299 + n),
        "modes": modes,
    }
    for n, modes in enumerate(
        ["'AIR', 'MAIL', 'SHIP'", "'FOB', 'RAIL', 'AIR'", "'TRUCK', 'FOB', 'MAIL'"], 1
    )
]
LINES = "FROM lineitem WHERE {shipped}"
EVENTS = "FROM events WHERE {happened}"
BY_KEY = "GROUP BY 1 ORDER BY 1"
TOP_10 = "GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10"
LOCAL_TIME = "e_time AT TIME ZONE 'America/New_York'"


def query(template: str, doubles: tuple[int, ...] = ()) -> Query:
    return Query(template, PARAMETERS, doubles=doubles)


QUERIES = {
    "11 groups": query(f"SELECT l_discount, count(*), sum(l_extendedprice) {LINES} {BY_KEY}"),
    "10,000 groups, top 10": query(
        f"SELECT l_suppkey % 10000, sum(l_extendedprice) {LINES} {TOP_10}"
    ),
    "100,000 groups, top 10 by avg": query(
        f"SELECT l_suppkey, avg(l_extendedprice) {LINES} {TOP_10}", doubles=(1,)
    ),
    "15M groups, top 10": query(
        f"SELECT l_orderkey, sum(l_extendedprice * (1 - l_discount)) {LINES} {TOP_10}"
    ),
    "15M groups, HAVING": query(
        "SELECT l_orderkey, sum(l_quantity) FROM lineitem"
        " GROUP BY 1 HAVING sum(l_quantity) > {quantity} ORDER BY 1"
    ),
    "Skewed key, top 10": query(f"SELECT e_account, sum(e_amount), count(*) {EVENTS} {TOP_10}"),
    "One text key": query(f"SELECT l_shipmode, count(*), sum(l_extendedprice) {LINES} {BY_KEY}"),
    "Two text keys": query(
        f"SELECT l_shipmode, l_shipinstruct, count(*), avg(l_quantity) {LINES}"
        " GROUP BY 1, 2 ORDER BY 1, 2",
        doubles=(3,),
    ),
    "CASE buckets": query(
        "SELECT CASE WHEN l_quantity < 10 THEN 'small' WHEN l_quantity < 30 THEN 'medium'"
        f" ELSE 'large' END, count(*), sum(l_extendedprice) {LINES} {BY_KEY}"
    ),
    "IN lists": query(
        "SELECT l_returnflag, count(*), sum(l_extendedprice) FROM lineitem"
        " WHERE l_shipmode IN ({modes}) AND l_linenumber IN (1, 2, 4, 7) " + BY_KEY
    ),
    "date_trunc to month": query(
        f"SELECT date_trunc('month', l_shipdate), sum(l_extendedprice) {LINES} {BY_KEY}"
    ),
    "extract of year": query(
        f"SELECT extract(year FROM l_shipdate), count(*), sum(l_quantity) {LINES} {BY_KEY}"
    ),
    "Day in a time zone": query(
        f"SELECT date_trunc('day', {LOCAL_TIME}), sum(e_amount) {EVENTS} {BY_KEY}"
    ),
    "Hour of day in a time zone": query(
        f"SELECT extract(hour FROM {LOCAL_TIME}), count(*) {EVENTS} {BY_KEY}"
    ),
    "Epoch buckets, one month": query(
        "SELECT floor(extract(epoch FROM e_time) / 10800) * 10800, avg(e_amount) FROM events"
        " WHERE e_time >= {month} AND e_time < {month} + interval '30 days' " + BY_KEY,
        doubles=(0, 1),
    ),
    "count(DISTINCT)": query(f"SELECT count(DISTINCT l_partkey) {LINES}"),
    "count(DISTINCT) by group": query(
        f"SELECT l_shipmode, count(DISTINCT l_suppkey) {LINES} {BY_KEY}"
    ),
    "SELECT DISTINCT": query(f"SELECT DISTINCT l_shipmode, l_returnflag {LINES} ORDER BY 1, 2"),
    "stddev": query(
        f"SELECT l_returnflag, avg(l_extendedprice), stddev(l_extendedprice) {LINES} {BY_KEY}",
        doubles=(1, 2),
    ),
    "FILTER": query(
        "SELECT l_shipmode, count(*) FILTER (WHERE l_receiptdate > l_commitdate),"
        f" sum(l_extendedprice) FILTER (WHERE l_returnflag = 'R'), count(*) {LINES} {BY_KEY}"
    ),
    "LIKE on comments": query(
        f"SELECT count(*), sum(l_extendedprice) {LINES} AND l_comment LIKE '%special%requests%'"
    ),
    "Comments, top 10": query(f"SELECT l_comment, count(*) {LINES} {TOP_10}"),
}
