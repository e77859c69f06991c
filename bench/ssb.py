"""The 13 queries of the Star Schema Benchmark, with its parameters and then two other sets."""

from tpch import query

JOINS = {
    "dates": "lo_orderdate = d_datekey",
    "customer": "lo_custkey = c_custkey",
    "supplier": "lo_suppkey = s_suppkey",
    "part": "lo_partkey = p_partkey",
}
REGIONS = ["AMERICA", "ASIA", "EUROPE"]
NATIONS = ["UNITED STATES", "JAPAN", "FRANCE"]
CITIES = [f"'{name:9}1', '{name:9}5'" for name in ("UNITED KI", "CHINA", "PERU")]
YEARS = "d_year >= 1992 AND d_year <= 1997"
LAST_YEARS = "(d_year = 1997 OR d_year = 1998)"
TWO_MAKERS = "(p_mfgr = 'MFGR#1' OR p_mfgr = 'MFGR#2')"
BOTH_CITIES = "c_city IN ({cities}) AND s_city IN ({cities})"


def star(keys: str, measure: str, tables: str, where: str, order: str = "") -> str:
    joins = " AND ".join(JOINS[table] for table in tables.split(", "))
    source = f"FROM lineorder, {tables} WHERE {joins} AND {where}"
    if not keys:
        return f"SELECT sum({measure}) AS total {source}"
    return (
        f"SELECT {keys}, sum({measure}) AS total {source} GROUP BY {keys} ORDER BY {order or keys}"
    )


def flight1(where: str) -> str:
    return star("", "lo_extendedprice * lo_discount", "dates", where)


def flight2(where: str) -> str:
    where += " AND s_region = '{region}'"
    return star("d_year, p_brand1", "lo_revenue", "dates, part, supplier", where)


def flight3(keys: str, where: str) -> str:
    tables = "customer, supplier, dates"
    return star(f"{keys}, d_year", "lo_revenue", tables, where, "d_year, total DESC")


def flight4(keys: str, where: str) -> str:
    tables = "dates, customer, supplier, part"
    where += " AND c_region = '{region}'"
    return star(f"d_year, {keys}", "lo_revenue - lo_supplycost", tables, where)


QUERIES = {
    "1.1": query(
        flight1("d_year = {year} AND lo_discount BETWEEN 1 AND 3 AND lo_quantity < 25"),
        year=["1993", "1995", "1997"],
    ),
    "1.2": query(
        flight1(
            "d_yearmonthnum = {month}"
            " AND lo_discount BETWEEN 4 AND 6 AND lo_quantity BETWEEN 26 AND 35"
        ),
        month=["199401", "199607", "199210"],
    ),
    "1.3": query(
        flight1(
            "d_weeknuminyear = {week} AND d_year = 1994"
            " AND lo_discount BETWEEN 5 AND 7 AND lo_quantity BETWEEN 26 AND 35"
        ),
        week=["6", "21", "44"],
    ),
    "2.1": query(
        flight2("p_category = 'MFGR#{category}'"), category=["12", "34", "51"], region=REGIONS
    ),
    "2.2": query(
        flight2("p_brand1 BETWEEN 'MFGR#{brands}21' AND 'MFGR#{brands}28'"),
        brands=["22", "14", "43"],
        region=[*REGIONS[1:], REGIONS[0]],
    ),
    "2.3": query(
        flight2("p_brand1 = 'MFGR#{brand}'"), brand=["2239", "1115", "5421"], region=REGIONS[::-1]
    ),
    "3.1": query(
        flight3(
            "c_nation, s_nation", f"c_region = '{{region}}' AND s_region = '{{region}}' AND {YEARS}"
        ),
        region=[*REGIONS[1:], REGIONS[0]],
    ),
    "3.2": query(
        flight3(
            "c_city, s_city", f"c_nation = '{{nation}}' AND s_nation = '{{nation}}' AND {YEARS}"
        ),
        nation=NATIONS,
    ),
    "3.3": query(flight3("c_city, s_city", f"{BOTH_CITIES} AND {YEARS}"), cities=CITIES),
    "3.4": query(
        flight3("c_city, s_city", f"{BOTH_CITIES} AND d_yearmonth = 'Dec1997'"), cities=CITIES
    ),
    "4.1": query(flight4("c_nation", f"s_region = '{{region}}' AND {TWO_MAKERS}"), region=REGIONS),
    "4.2": query(
        flight4(
            "s_nation, p_category", f"s_region = '{{region}}' AND {LAST_YEARS} AND {TWO_MAKERS}"
        ),
        region=REGIONS,
    ),
    "4.3": query(
        flight4(
            "s_city, p_brand1",
            f"s_nation = '{{nation}}' AND {LAST_YEARS} AND p_category = 'MFGR#14'",
        ),
        region=REGIONS,
        nation=NATIONS,
    ),
}
