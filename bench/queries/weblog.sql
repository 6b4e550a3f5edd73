-- Questions that people ask of a web log.

-- name: totals
select count(*), sum(campaign_id), avg(screen_width), min(event_date), max(load_ms) from hits;

-- name: campaigns
select campaign_id, count(*) as n from hits where campaign_id <> 0 group by 1 order by n desc, 1;

-- name: visitors
select count(distinct user_id) from hits;

-- name: phrases
select count(distinct search_phrase) from hits;

-- name: regions
select region_id, count(*) as n, avg(load_ms), count(distinct user_id) from hits group by 1 order by n desc, 1 limit 10;

-- name: phones
select phone_model, count(distinct user_id) as n from hits where phone_model is not null group by 1 order by n desc, 1 limit 10;

-- name: top-phrases
select search_phrase, count(*) as n from hits where search_phrase <> '' group by 1 order by n desc, 1 limit 10;

-- name: top-visitors
select user_id, count(*) as n from hits group by 1 order by n desc, 1 limit 10;

-- name: visitor-minutes
select user_id, extract(minute from event_time), search_phrase, count(*) as n from hits
group by 1, 2, 3 order by n desc, 1, 2, 3 limit 10;

-- name: top-pages
select url, count(*) as n from hits group by 1 order by n desc, 1 limit 10;

-- name: unique-hits
select hit_id, client_ip, count(*) as n, avg(bytes_sent) from hits group by 1, 2 order by n desc, 1, 2 limit 10;

-- name: one-hit
select url, event_time from hits where hit_id = 4430431869790307545;

-- name: one-visitor
select event_time, url from hits where user_id = (select min(user_id) from hits) order by 1, 2;

-- name: url-contains
select count(*) from hits where url like '%nixber%';

-- name: title-contains
select search_phrase, min(url), count(*) as n from hits
where title like '%dorli%' and url not like '%/video/%' and search_phrase <> ''
group by 1 order by n desc, 1 limit 10;

-- name: url-matches
select count(*) from hits where regexp_matches(url, 'checkout/[a-z]+-zu[a-z]*/[0-9]+\?');

-- name: referring-hosts
select regexp_replace(referer, '^https?://(?:www\.)?([^/]+)/.*$', '\1') as host, avg(length(referer)), count(*) as n
from hits where referer <> '' group by 1 order by n desc, 1 limit 25;

-- name: url-lengths
select site_id, avg(length(url)) as l, count(*) from hits group by 1 having count(*) > 2000 order by l desc, 1 limit 25;

-- name: hours
select date_trunc('hour', event_time), count(*), count(*) filter (where status >= 400), sum(revenue) from hits group by 1 order by 1;

-- name: site-week
select title, count(*) as n from hits
where site_id = 3 and event_date between date '2026-03-09' and date '2026-03-15' and not is_refresh
group by 1 order by n desc, 1 limit 10 offset 100;

-- name: slow-browsers
select browser, quantile_cont(load_ms, 0.95) from hits group by 1 order by 1;

-- name: earliest-rows
select * from hits where url like '%forum%' order by event_time, hit_id limit 10;

-- name: largest-rows
select * from hits order by bytes_sent desc, hit_id limit 10;

-- name: visits
select count(*), count(*) filter (where previous is null or event_time > previous + interval 30 minute) from (
    select event_time, lag(event_time) over (partition by user_id order by event_time) as previous from hits
);
