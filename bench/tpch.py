"""The 22 queries of TPC-H, each with its validation parameters and then two other sets."""

from queries import Q1, Q6, Query

REVENUE = "l_extendedprice * (1 - l_discount)"
DATES = ["1994-01-01", "1995-01-01", "1996-01-01"]
QUARTERS = ["1993-07-01", "1995-04-01", "1996-10-01"]


def query(
    template: str, doubles: tuple[int, ...] = (), in_any_order: bool = False, **values: list[str]
) -> Query:
    parameters = [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]
    return Query(" ".join(template.split()), parameters, doubles=doubles, in_any_order=in_any_order)


def within(column: str, length: str) -> str:
    return f"{column} >= date '{{date}}' AND {column} < date '{{date}}' + interval {length}"


def q19_case(number: int, size: str, containers: str, largest: int) -> str:
    return f"""(p_partkey = l_partkey AND p_brand = 'Brand#{{brand{number}}}'
        AND p_container IN ({", ".join(f"'{size} {name}'" for name in containers.split())})
        AND l_quantity >= {{quantity{number}}} AND l_quantity <= {{quantity{number}}} + 10
        AND p_size BETWEEN 1 AND {largest} AND l_shipmode IN ('AIR', 'AIR REG')
        AND l_shipinstruct = 'DELIVER IN PERSON')"""


SUPPLIERS_OF_REGION = """s_suppkey = ps_suppkey AND s_nationkey = n_nationkey
    AND n_regionkey = r_regionkey AND r_name = '{region}'"""
STOCK_OF_NATION = """FROM partsupp, supplier, nation
    WHERE ps_suppkey = s_suppkey AND s_nationkey = n_nationkey AND n_name = '{nation}'"""
PHONE_CODES = "substring(c_phone FROM 1 FOR 2) IN ({codes})"

QUERIES = {
    1: Q1,
    2: query(
        f"""SELECT s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment
        FROM part, supplier, partsupp, nation, region
        WHERE p_partkey = ps_partkey AND p_size = {{size}} AND p_type LIKE '%{{type}}'
          AND {SUPPLIERS_OF_REGION}
          AND ps_supplycost = (SELECT min(ps_supplycost) FROM partsupp, supplier, nation, region
                               WHERE p_partkey = ps_partkey AND {SUPPLIERS_OF_REGION})
        ORDER BY s_acctbal DESC, n_name, s_name, p_partkey LIMIT 100""",
        size=["15", "7", "33"],
        type=["BRASS", "TIN", "STEEL"],
        region=["EUROPE", "ASIA", "AFRICA"],
    ),
    3: query(
        f"""SELECT l_orderkey, sum({REVENUE}) AS revenue, o_orderdate, o_shippriority
        FROM customer, orders, lineitem
        WHERE c_mktsegment = '{{segment}}' AND c_custkey = o_custkey AND l_orderkey = o_orderkey
          AND o_orderdate < date '{{date}}' AND l_shipdate > date '{{date}}'
        GROUP BY l_orderkey, o_orderdate, o_shippriority
        ORDER BY revenue DESC, o_orderdate LIMIT 10""",
        segment=["BUILDING", "MACHINERY", "HOUSEHOLD"],
        date=["1995-03-15", "1995-03-04", "1995-03-27"],
    ),
    4: query(
        f"""SELECT o_orderpriority, count(*) AS order_count FROM orders
        WHERE {within("o_orderdate", "'3' month")}
          AND EXISTS (SELECT * FROM lineitem
                      WHERE l_orderkey = o_orderkey AND l_commitdate < l_receiptdate)
        GROUP BY o_orderpriority ORDER BY o_orderpriority""",
        date=QUARTERS,
    ),
    5: query(
        f"""SELECT n_name, sum({REVENUE}) AS revenue
        FROM customer, orders, lineitem, supplier, nation, region
        WHERE c_custkey = o_custkey AND l_orderkey = o_orderkey AND l_suppkey = s_suppkey
          AND c_nationkey = s_nationkey AND s_nationkey = n_nationkey AND n_regionkey = r_regionkey
          AND r_name = '{{region}}' AND {within("o_orderdate", "'1' year")}
        GROUP BY n_name ORDER BY revenue DESC""",
        region=["ASIA", "EUROPE", "AMERICA"],
        date=DATES,
    ),
    6: Q6,
    7: query(
        f"""SELECT supp_nation, cust_nation, l_year, sum(volume) AS revenue
        FROM (SELECT n1.n_name AS supp_nation, n2.n_name AS cust_nation,
                     extract(year FROM l_shipdate) AS l_year, {REVENUE} AS volume
              FROM supplier, lineitem, orders, customer, nation n1, nation n2
              WHERE s_suppkey = l_suppkey AND o_orderkey = l_orderkey AND c_custkey = o_custkey
                AND s_nationkey = n1.n_nationkey AND c_nationkey = n2.n_nationkey
                AND ((n1.n_name = '{{first}}' AND n2.n_name = '{{second}}')
                     OR (n1.n_name = '{{second}}' AND n2.n_name = '{{first}}'))
                AND l_shipdate BETWEEN date '1995-01-01' AND date '1996-12-31') AS shipping
        GROUP BY supp_nation, cust_nation, l_year ORDER BY supp_nation, cust_nation, l_year""",
        first=["FRANCE", "JAPAN", "PERU"],
        second=["GERMANY", "KENYA", "INDIA"],
    ),
    8: query(
        f"""SELECT o_year,
               sum(CASE WHEN nation = '{{nation}}' THEN volume ELSE 0 END)
               / sum(volume) AS mkt_share
        FROM (SELECT extract(year FROM o_orderdate) AS o_year, {REVENUE} AS volume,
                     n2.n_name AS nation
              FROM part, supplier, lineitem, orders, customer, nation n1, nation n2, region
              WHERE p_partkey = l_partkey AND s_suppkey = l_suppkey AND l_orderkey = o_orderkey
                AND o_custkey = c_custkey AND c_nationkey = n1.n_nationkey
                AND n1.n_regionkey = r_regionkey AND r_name = '{{region}}'
                AND s_nationkey = n2.n_nationkey AND p_type = '{{type}}'
                AND o_orderdate BETWEEN date '1995-01-01' AND date '1996-12-31') AS all_nations
        GROUP BY o_year ORDER BY o_year""",
        doubles=(1,),
        nation=["BRAZIL", "CHINA", "FRANCE"],
        region=["AMERICA", "ASIA", "EUROPE"],
        type=["ECONOMY ANODIZED STEEL", "SMALL PLATED TIN", "PROMO BRUSHED BRASS"],
    ),
    9: query(
        f"""SELECT nation, o_year, sum(amount) AS sum_profit
        FROM (SELECT n_name AS nation, extract(year FROM o_orderdate) AS o_year,
                     {REVENUE} - ps_supplycost * l_quantity AS amount
              FROM part, supplier, lineitem, partsupp, orders, nation
              WHERE s_suppkey = l_suppkey AND ps_suppkey = l_suppkey AND ps_partkey = l_partkey
                AND p_partkey = l_partkey AND o_orderkey = l_orderkey AND s_nationkey = n_nationkey
                AND p_name LIKE '%{{color}}%') AS profit
        GROUP BY nation, o_year ORDER BY nation, o_year DESC""",
        color=["green", "azure", "linen"],
    ),
    10: query(
        f"""SELECT c_custkey, c_name, sum({REVENUE}) AS revenue, c_acctbal, n_name, c_address,
               c_phone, c_comment
        FROM customer, orders, lineitem, nation
        WHERE c_custkey = o_custkey AND l_orderkey = o_orderkey AND l_returnflag = 'R'
          AND {within("o_orderdate", "'3' month")} AND c_nationkey = n_nationkey
        GROUP BY c_custkey, c_name, c_acctbal, c_phone, n_name, c_address, c_comment
        ORDER BY revenue DESC LIMIT 20""",
        date=["1993-10-01", "1994-03-01", "1994-11-01"],
    ),
    11: query(
        f"""SELECT ps_partkey, sum(ps_supplycost * ps_availqty) AS value {STOCK_OF_NATION}
        GROUP BY ps_partkey HAVING sum(ps_supplycost * ps_availqty) >
            (SELECT sum(ps_supplycost * ps_availqty) * {{fraction}} {STOCK_OF_NATION})
        ORDER BY value DESC""",
        in_any_order=True,  # for ties
        nation=["GERMANY", "EGYPT", "CANADA"],
    ),
    12: query(
        f"""SELECT l_shipmode,
               sum(CASE WHEN o_orderpriority = '1-URGENT' OR o_orderpriority = '2-HIGH'
                        THEN 1 ELSE 0 END) AS high_line_count,
               sum(CASE WHEN o_orderpriority <> '1-URGENT' AND o_orderpriority <> '2-HIGH'
                        THEN 1 ELSE 0 END) AS low_line_count
        FROM orders, lineitem
        WHERE o_orderkey = l_orderkey AND l_shipmode IN ({{modes}})
          AND l_commitdate < l_receiptdate AND l_shipdate < l_commitdate
          AND {within("l_receiptdate", "'1' year")}
        GROUP BY l_shipmode ORDER BY l_shipmode""",
        modes=["'MAIL', 'SHIP'", "'RAIL', 'FOB'", "'AIR', 'TRUCK'"],
        date=DATES,
    ),
    13: query(
        """SELECT c_count, count(*) AS custdist
        FROM (SELECT c_custkey, count(o_orderkey)
              FROM customer LEFT OUTER JOIN orders
                ON c_custkey = o_custkey AND o_comment NOT LIKE '%{first}%{second}%'
              GROUP BY c_custkey) AS c_orders (c_custkey, c_count)
        GROUP BY c_count ORDER BY custdist DESC, c_count DESC""",
        first=["special", "pending", "unusual"],
        second=["requests", "accounts", "deposits"],
    ),
    14: query(
        f"""SELECT 100.00 * sum(CASE WHEN p_type LIKE 'PROMO%' THEN {REVENUE} ELSE 0 END)
               / sum({REVENUE}) AS promo_revenue
        FROM lineitem, part WHERE l_partkey = p_partkey AND {within("l_shipdate", "'1' month")}""",
        doubles=(0,),
        date=["1995-09-01", "1993-02-01", "1997-06-01"],
    ),
    15: query(
        f"""WITH revenue (supplier_no, total_revenue) AS (
            SELECT l_suppkey, sum({REVENUE}) FROM lineitem
            WHERE {within("l_shipdate", "'3' month")} GROUP BY l_suppkey)
        SELECT s_suppkey, s_name, s_address, s_phone, total_revenue FROM supplier, revenue
        WHERE s_suppkey = supplier_no AND total_revenue = (SELECT max(total_revenue) FROM revenue)
        ORDER BY s_suppkey""",
        date=["1996-01-01", *QUARTERS[:2]],
    ),
    16: query(
        """SELECT p_brand, p_type, p_size, count(DISTINCT ps_suppkey) AS supplier_cnt
        FROM partsupp, part
        WHERE p_partkey = ps_partkey AND p_brand <> 'Brand#{brand}' AND p_type NOT LIKE '{type}%'
          AND p_size IN ({sizes})
          AND ps_suppkey NOT IN (SELECT s_suppkey FROM supplier
                                 WHERE s_comment LIKE '%Customer%Complaints%')
        GROUP BY p_brand, p_type, p_size ORDER BY supplier_cnt DESC, p_brand, p_type, p_size""",
        brand=["45", "12", "33"],
        type=["MEDIUM POLISHED", "SMALL PLATED", "LARGE BRUSHED"],
        sizes=[
            "49, 14, 23, 45, 19, 3, 36, 9",
            "2, 8, 17, 21, 30, 34, 41, 50",
            "1, 5, 12, 25, 27, 38, 43, 47",
        ],
    ),
    17: query(
        """SELECT sum(l_extendedprice) / 7.0 AS avg_yearly FROM lineitem, part
        WHERE p_partkey = l_partkey AND p_brand = 'Brand#{brand}' AND p_container = '{container}'
          AND l_quantity < (SELECT 0.2 * avg(l_quantity) FROM lineitem
                            WHERE l_partkey = p_partkey)""",
        doubles=(0,),
        brand=["23", "41", "15"],
        container=["MED BOX", "SM CAN", "LG DRUM"],
    ),
    18: query(
        """SELECT c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, sum(l_quantity)
        FROM customer, orders, lineitem
        WHERE o_orderkey IN (SELECT l_orderkey FROM lineitem
                             GROUP BY l_orderkey HAVING sum(l_quantity) > {quantity})
          AND c_custkey = o_custkey AND o_orderkey = l_orderkey
        GROUP BY c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice
        ORDER BY o_totalprice DESC, o_orderdate LIMIT 100""",
        quantity=["300", "312", "314"],
    ),
    19: query(
        f"""SELECT sum({REVENUE}) AS revenue FROM lineitem, part
        WHERE {q19_case(1, "SM", "CASE BOX PACK PKG", 5)}
           OR {q19_case(2, "MED", "BAG BOX PKG PACK", 10)}
           OR {q19_case(3, "LG", "CASE BOX PACK PKG", 15)}""",
        brand1=["12", "31", "54"],
        brand2=["23", "15", "42"],
        brand3=["34", "52", "21"],
        quantity1=["1", "4", "8"],
        quantity2=["10", "17", "13"],
        quantity3=["20", "22", "29"],
    ),
    20: query(
        f"""SELECT s_name, s_address FROM supplier, nation
        WHERE s_suppkey IN (
            SELECT ps_suppkey FROM partsupp
            WHERE ps_partkey IN (SELECT p_partkey FROM part WHERE p_name LIKE '{{color}}%')
              AND ps_availqty > (SELECT 0.5 * sum(l_quantity) FROM lineitem
                                 WHERE l_partkey = ps_partkey AND l_suppkey = ps_suppkey
                                   AND {within("l_shipdate", "'1' year")}))
          AND s_nationkey = n_nationkey AND n_name = '{{nation}}'
        ORDER BY s_name""",
        color=["forest", "khaki", "peach"],
        date=DATES,
        nation=["CANADA", "IRAN", "RUSSIA"],
    ),
    21: query(
        """SELECT s_name, count(*) AS numwait FROM supplier, lineitem l1, orders, nation
        WHERE s_suppkey = l1.l_suppkey AND o_orderkey = l1.l_orderkey AND o_orderstatus = 'F'
          AND l1.l_receiptdate > l1.l_commitdate
          AND EXISTS (SELECT * FROM lineitem l2
                      WHERE l2.l_orderkey = l1.l_orderkey AND l2.l_suppkey <> l1.l_suppkey)
          AND NOT EXISTS (SELECT * FROM lineitem l3
                          WHERE l3.l_orderkey = l1.l_orderkey AND l3.l_suppkey <> l1.l_suppkey
                            AND l3.l_receiptdate > l3.l_commitdate)
          AND s_nationkey = n_nationkey AND n_name = '{nation}'
        GROUP BY s_name ORDER BY numwait DESC, s_name LIMIT 100""",
        nation=["SAUDI ARABIA", "VIETNAM", "ALGERIA"],
    ),
    22: query(
        f"""SELECT cntrycode, count(*) AS numcust, sum(c_acctbal) AS totacctbal
        FROM (SELECT substring(c_phone FROM 1 FOR 2) AS cntrycode, c_acctbal FROM customer
              WHERE {PHONE_CODES}
                AND c_acctbal > (SELECT avg(c_acctbal) FROM customer
                                 WHERE c_acctbal > 0.00 AND {PHONE_CODES})
                AND NOT EXISTS (SELECT * FROM orders WHERE o_custkey = c_custkey)) AS custsale
        GROUP BY cntrycode ORDER BY cntrycode""",
        codes=[
            ", ".join(f"'{code}'" for code in codes)
            for codes in [(13, 31, 23, 29, 30, 18, 17), range(10, 17), range(20, 34, 2)]
        ],
    ),
}

# Those whose large scans and joins must run on the device.
OFFLOADED = [1, 3, 4, 5, 6, 7, 8, 9, 10, 12, 13, 14, 19]

# Without an index, the subqueries of these would scan a table for each row.
NEED_INDEXES = [2, 17, 20]
