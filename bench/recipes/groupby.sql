-- Group-by and join tables in the manner of the h2o db-benchmark. The scale is
-- millions of rows. Values come from a hash of the row number, so the rows are
-- in random order and the same on every run.
create temp macro n() as (${scale} * 1000000)::bigint;
create temp macro draw(i, salt, choices) as (hash(i * 64 + salt) % choices::ubigint)::bigint;
create temp macro sparse(k) as (hash(k) >> 1)::bigint;

create table g as
select
    printf('id%03d', draw(i, 1, 100)) as id1,
    printf('id%03d', draw(i, 2, 100)) as id2,
    printf('id%010d', draw(i, 3, n() // 100)) as id3,
    draw(i, 4, 100)::integer as id4,
    draw(i, 5, 100)::integer as id5,
    draw(i, 6, n() // 100)::integer as id6,
    sparse(draw(i, 7, n() // 2)) as id7,
    case when draw(i, 8, 20) > 0 then draw(i, 9, 10000)::integer end as id8,
    (1 + draw(i, 10, 5))::integer as v1,
    (1 + draw(i, 11, 15))::integer as v2,
    draw(i, 12, 100000000) / 1e6 as v3,
    case when draw(i, 13, 20) > 0 then draw(i, 14, 100000) / 1e3 end as v4
from range(n()) r(i);

-- A tenth of the keys on each side of a join have no partner.
create table x as
select
    draw(i, 21, 100)::integer as small_id,
    medium_id::integer as medium_id,
    sparse(medium_id) as medium_sparse,
    'key' || medium_id as medium_text,
    i::integer as big_id,
    sparse(i) as big_sparse,
    'key' || i as big_text,
    draw(i, 23, 100000000) / 1e6 as v1
from (select i, draw(i, 22, n() // 1000) as medium_id from range(n()) r(i))
order by hash(i * 64 + 24);

create temp macro dimension(size) as table
select
    i::integer as id,
    sparse(i) as sparse_id,
    'key' || i as text_id,
    'class' || draw(i, 31, 25) as class,
    draw(i, 32, 100000000) / 1e6 as v2
from range(size // 10, size + size // 10) r(i)
order by hash(i * 64 + 33);

create table small as from dimension(100);
create table medium as from dimension(n() // 1000);
create table big as from dimension(n());
