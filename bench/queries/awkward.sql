-- Web log queries that were among the worst of a hundred: work on each row's
-- text or time, where narrow lanes, dictionaries and statistics help little.

-- name: lower-titles
select lower(title) t, count(*) c from hits group by 1 order by c desc, 1 limit 10;

-- name: same-page
select count(*) from hits where referer = url;

-- name: title-pattern
select count(*) from hits where regexp_matches(title, '^(ka|lo)[a-z]+ (zu|fa)');

-- name: three-distincts
select count(distinct url), count(distinct referer), count(distinct user_id) from hits;

-- name: next-day
select count(*) from (select distinct user_id, event_date from hits) a join (select distinct user_id, event_date from hits) b on a.user_id = b.user_id and b.event_date = a.event_date + 1;

-- name: formulas
select round(sum(ln(load_ms) * sqrt(bytes_sent))/1e6), round(avg(load_ms / 1000.0), 3), sum(bytes_sent // 1024), sum(bytes_sent % 7) from hits;

-- name: lower-like
select count(*) from hits where lower(title) like '%kast%';

-- name: phrase-range
select count(*) from hits where search_phrase between 'a' and 'm';

-- name: title-hosts
select trim(split_part(title, '|', 2)) h, count(*) c from hits group by 1 order by c desc, 1 limit 10;

-- name: time-arithmetic
select sum(datediff('second', timestamp '2026-01-01', event_time)), max(event_time + interval 3 hour), min(event_time - to_milliseconds(load_ms)) from hits;

-- name: distinct-pairs
select count(*) from (select distinct url, referer from hits);

-- name: join-on-urls
select count(*), sum(length(b.title)) from hits a join (select distinct url, title from hits) b on a.referer = b.url;

-- name: format-and-parse
select max(strptime(strftime(event_time, '%d/%m/%Y %H:%M:%S'), '%d/%m/%Y %H:%M:%S')), max(event_time::varchar) from hits;

-- name: text-functions
select max(reverse(title)), max(upper(search_phrase)), max(lpad(status::varchar, 6, '0')), sum(ascii(title)) from hits;
