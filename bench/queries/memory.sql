-- Each operator with far more state than the limit, over TPC-H data. A large
-- result has a total order, so that it can be checked as a stream.

-- name: sort
select l_orderkey, l_linenumber, l_extendedprice, l_comment from lineitem
order by l_extendedprice, l_orderkey, l_linenumber;

-- name: far-offset
select l_orderkey, l_linenumber, l_comment from lineitem
order by l_comment, l_orderkey, l_linenumber limit 10 offset 5000000;

-- name: inner-join
select count(*), max(a.l_comment), max(b.l_comment), sum(a.l_quantity * b.l_discount)
from lineitem a join lineitem b on a.l_partkey = b.l_partkey and a.l_shipdate = b.l_receiptdate;

-- name: left-join
select count(*), count(o_orderkey), max(o_comment), max(l_comment)
from lineitem left join orders on o_custkey = l_partkey and o_orderdate = l_shipdate;

-- name: right-join
select count(*), count(l_orderkey), max(o_comment), max(l_comment)
from lineitem right join orders on o_custkey = l_partkey and o_orderdate = l_shipdate;

-- name: full-join
select count(*), count(l_orderkey), count(o_orderkey), max(o_comment), max(l_comment)
from lineitem full join orders on o_custkey = l_partkey and o_orderdate = l_shipdate;

-- name: semi-join
select count(*) from orders where o_comment in (select l_comment from lineitem);

-- name: anti-join
select count(*) from lineitem where l_comment not in (select o_comment from orders);

-- name: asof-join
select count(*), sum(o_totalprice)
from lineitem asof join (
    select o_custkey, o_orderdate, max(o_totalprice) as o_totalprice from orders group by all
) o on l_partkey = o_custkey and l_shipdate >= o_orderdate;

-- name: hot-key-join
select count(*), max(o_comment), max(l_comment)
from (select l_orderkey * 8 + l_linenumber as k, l_comment from lineitem) l
join (select case when o_orderkey % 10 > 0 then 1 else o_orderkey end * 8 + 1 as k, o_comment from orders) o using (k);

-- name: group-by
select count(*), max(n), max(total), min(note) from (
    select l_partkey, l_shipdate, count(*) as n, sum(l_extendedprice) as total, max(l_comment) as note
    from lineitem group by all
);

-- name: distinct
select count(*), max(l_comment) from (select distinct l_comment, l_shipmode from lineitem);

-- name: except
select count(*) from (select l_comment from lineitem except select o_comment from orders);

-- name: intersect-all
select count(*) from (
    select l_partkey, l_shipdate from lineitem intersect all select l_partkey, l_receiptdate from lineitem
);

-- name: count-distinct
select count(distinct l_comment) from lineitem;

-- name: median-few-groups
select l_returnflag, median(l_extendedprice::double), quantile_disc(l_partkey, 0.9)
from lineitem group by all order by all;

-- name: median-many-groups
select count(*), avg(middle) from (select median(l_extendedprice::double) as middle from lineitem group by l_partkey);

-- name: mode
select l_linestatus, mode(case when l_linenumber = 7 then 'last' else l_comment end) from lineitem group by all order by all;

-- name: string-agg
select count(*), sum(length(notes)), max(notes) from (
    select string_agg(l_comment, '; ' order by l_shipdate, l_comment) as notes from lineitem group by l_partkey
);

-- name: row-number
select sum(n * l_linenumber), max(l_comment) from (
    select l_linenumber, l_comment, row_number() over (order by l_extendedprice, l_orderkey, l_linenumber) as n from lineitem
);

-- name: huge-partitions
select l_linestatus, max(recent), sum(l_extendedprice / total) from (
    select l_linestatus, l_extendedprice,
        sum(l_quantity) over (partition by l_linestatus order by l_shipdate, l_orderkey, l_linenumber rows 100 preceding) as recent,
        sum(l_extendedprice) over (partition by l_linestatus) as total
    from lineitem
) group by all order by all;

-- name: shared-cte
with latest as (select l_orderkey, max(l_comment) as note, sum(l_quantity) as quantity from lineitem group by all)
select count(*), max(a.note), sum(b.quantity) from latest a join latest b on a.l_orderkey = b.l_orderkey + 1;

-- name: stored-order
select o_orderkey, o_totalprice, o_comment from orders where o_orderstatus <> 'P';

-- name: many-operators
select place, count(*), sum(parts), max(note) from (
    select parts, note, rank() over (partition by o_custkey order by revenue desc) as place
    from orders join (
        select l_orderkey, sum(l_extendedprice) as revenue, count(distinct l_partkey) as parts, min(l_comment) as note
        from lineitem group by all
    ) l on l_orderkey = o_orderkey
) group by all order by all;
