-- Group-bys and joins. A large result is totalled, so that the time is the
-- engine's and not the client's.

-- name: few-strings
select id1, sum(v1) from g group by id1;

-- name: two-strings
select id1, id2, sum(v1) from g group by id1, id2;

-- name: many-strings
select count(*), max(id3), max(s), avg(a) from (select id3, sum(v1) as s, avg(v3) as a from g group by id3);

-- name: few-integers
select id4, avg(v1), avg(v2), avg(v3) from g group by id4;

-- name: many-integers
select count(*), max(a), max(b), max(c) from (select id6, sum(v1) as a, sum(v2) as b, sum(v3) as c from g group by id6);

-- name: sparse-integers
select count(*), max(id7), max(n), max(s) from (select id7, count(*) as n, sum(v3) as s from g group by id7);

-- name: nulls
select id8, count(v4), avg(v4), min(v4) from g group by id8;

-- name: median
select id4, id5, median(v3), stddev(v3) from g group by id4, id5;

-- name: range
select count(*), sum(spread) from (select id3, max(v1) - min(v2) as spread from g group by id3);

-- name: top-two
select count(*), sum(v3) from (
    select id6, v3, row_number() over (partition by id6 order by v3 desc) as place from g
) where place <= 2;

-- name: correlation
select id2, id4, pow(corr(v1, v2), 2) from g group by id2, id4;

-- name: count-distinct
select id1, count(distinct id6) from g group by id1;

-- name: all-distinct
select count(*), max(s), max(n) from (select sum(v3) as s, count(*) as n from g group by id1, id2, id3, id4, id5, id6);

-- name: join-small
select count(*), sum(v1), sum(v2) from x join small on small_id = id;

-- name: join-medium
select count(*), sum(v1), sum(v2) from x join medium on medium_id = id;

-- name: join-medium-left
select count(*), sum(v1), sum(v2) from x left join medium on medium_id = id;

-- name: join-medium-sparse
select class, count(*), sum(v1 * v2) from x join medium on medium_sparse = sparse_id group by class;

-- name: join-medium-text
select count(*), sum(v1), sum(v2) from x join medium on medium_text = text_id;

-- name: join-big
select count(*), sum(v1), sum(v2) from x join big on big_id = id;

-- name: join-big-sparse
select count(*), sum(v1), sum(v2) from x join big on big_sparse = sparse_id;

-- name: join-big-text
select class, count(*), sum(v1), sum(v2) from x join big on big_text = text_id group by class;

-- name: join-anti
select count(*), sum(v1) from x where not exists (select 1 from big where sparse_id = big_sparse);
