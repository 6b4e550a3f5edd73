-- Single-table queries over TPC-H data. lineitem_by_date is lineitem, clustered
-- by ship date.

-- name: one-day
-- report: chunks
select count(*), sum(l_extendedprice) from lineitem_by_date where l_shipdate = date '1995-06-17';
