-- Single-table queries over TPC-H data. lineitem_by_date is lineitem, clustered
-- by ship date. All but the first were written after the scan and grouping were
-- tuned on TPC-H.

-- name: one-day
-- report: chunks
select count(*), sum(l_extendedprice) from lineitem_by_date where l_shipdate = date '1995-06-17';

-- name: late-by-mode
select l_shipmode, year(l_shipdate) as shipped, count(*), avg(l_receiptdate - l_commitdate), max(l_extendedprice)
from lineitem where l_receiptdate > l_commitdate + 10 and l_shipinstruct <> 'NONE'
group by all order by all;

-- name: best-suppliers
select l_suppkey, sum(l_extendedprice * (1 - l_discount)) as revenue, count(*) filter (where l_returnflag = 'R') as returned
from lineitem where l_quantity >= 10
group by 1 having count(*) > 400 order by revenue desc, 1 limit 20;

-- name: clerk-months
select o_clerk, date_trunc('month', o_orderdate) as month, count(*) as n, sum(o_totalprice) as total
from orders where o_orderpriority in ('1-URGENT', '2-HIGH')
group by 1, 2 order by total desc, 1, 2 limit 10;

-- name: wordy-orders
select o_orderstatus, count(*), min(o_comment), stddev(o_totalprice)
from orders where o_comment like '%ironic%' or length(o_comment) > 75
group by 1 order by 1;

-- name: dearest-air
select l_orderkey, l_linenumber, l_shipdate, l_extendedprice * (1 + l_tax) as charge, l_comment
from lineitem where l_shipmode like '%AIR' and l_discount < 0.03
order by charge desc, l_orderkey, l_linenumber limit 100;

-- name: price-bands
select case when l_extendedprice < 10000 then 'low' when l_extendedprice < 60000 then 'middle' else 'high' end as band,
    l_linenumber % 3 as slot, sum(l_quantity), min(l_shipdate), count(distinct l_tax)
from lineitem where l_commitdate between date '1994-03-01' and date '1996-10-31'
group by 1, 2 order by 1, 2;
