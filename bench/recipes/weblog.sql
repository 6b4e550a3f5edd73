-- A month of page views in the manner of ClickBench, roughly in time order.
-- The scale is millions of rows. Visitors, sites, pages and phrases are skewed:
-- a few are very common and most are rare.
create temp macro n() as (${scale} * 1000000)::bigint;
create temp macro draw(i, salt, choices) as (hash(i * 64 + salt) % choices::ubigint)::bigint;
create temp macro skewed(i, salt, choices) as
    floor(choices * pow(draw(i, salt, 1000000007) / 1000000007, 4))::bigint;
create temp macro word(k) as
    ['ka', 'lo', 'mer', 'tu', 'san', 'vi', 'dor', 'pe', 'nix', 'ra', 'bel', 'zu', 'cho', 'fa', 'gri', 'ön'][1 + k % 16]
    || ['n', 'ra', 'st', 'li', 'mo', 'ck', 'de', 'x', 'tta', 'ph', 'ven', 'ly', 'gs', 'ko', 'wa', 'ber'][1 + k // 16 % 16]
    || ['', 'a', 'er', 'ing', 'o', 'um', 'ia', 'es'][1 + k // 256 % 8];
create temp macro host(site) as
    ['www.', '', 'shop.', 'news.'][1 + site % 4] || word(site) || (site // 2048) || '.example';
create temp macro address(page) as
    case when page % 5 = 0 then 'http://' else 'https://' end || host(skewed(page, 1, 5000))
    || '/' || ['catalog', 'article', 'search', 'forum/thread', 'video', 'checkout'][1 + skewed(page, 2, 6)]
    || '/' || word(skewed(page, 3, 2048)) || '-' || word(draw(page, 4, 2048)) || '/' || page
    || case when page % 3 = 0 then '' else
        '?utm_source=' || word(skewed(page, 5, 40)) || '&session=' || substr(md5(page::varchar), 1, 6 + page % 20) end;

create table hits as
select
    (hash(i) >> 1)::bigint as hit_id,
    moment as event_time,
    moment::date as event_date,
    (hash(visitor * 64 + 1) >> 1)::bigint as user_id,
    draw(visitor, 2, 4294967296) as client_ip,
    skewed(visitor, 3, 3000)::integer as region_id,
    skewed(page, 1, 5000)::integer as site_id,
    address(page) as url,
    word(skewed(page, 3, 2048)) || ' ' || word(draw(page, 4, 2048)) || ' | ' || host(skewed(page, 1, 5000)) as title,
    case when draw(i, 4, 10) < 3 then '' else address(skewed(i, 5, n() // 10)) end as referer,
    case when draw(i, 6, 100) < 87 then '' else
        word(skewed(i, 7, 2048)) || ' ' || word(skewed(i, 8, 2048)) end as search_phrase,
    ['Chrome', 'Safari', 'Firefox', 'Edge', 'Opera', 'Robot'][1 + skewed(visitor, 9, 6)] as browser,
    case when draw(visitor, 10, 10) = 0 then word(skewed(visitor, 11, 150)) end as phone_model,
    [1920, 1366, 390, 1536, 414, 1280, 2560, 768][1 + skewed(visitor, 12, 8)]::smallint as screen_width,
    case when draw(i, 13, 150) = 0 then 1 + skewed(i, 14, 18) else 0 end::smallint as campaign_id,
    [200, 200, 200, 200, 304, 302, 404, 500][1 + skewed(i, 15, 8)]::smallint as status,
    draw(i, 16, 14) = 0 as is_refresh,
    (20 + skewed(i, 17, 30000))::integer as load_ms,
    (300 + skewed(page, 18, 4000000))::integer as bytes_sent,
    case when draw(i, 19, 60) = 0 then (skewed(i, 20, 90000) * 0.01)::decimal(10, 2) end as revenue
from (
    select
        i,
        timestamp '2026-03-01' + to_seconds(i * 2678400 // n() + draw(i, 21, 120)) as moment,
        -- Neighbouring rows share a few visitors, which makes visits.
        skewed(i // 256 * 64 + draw(i, 22, 64), 23, n() // 4) as visitor,
        skewed(i, 24, n() // 4) as page
    from range(n()) r(i)
);
