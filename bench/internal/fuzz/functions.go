package fuzz

const (
	parts = "{millennium|century|decade|year|quarter|month|week|day|dayofweek|isodow|dayofyear|isoyear|yearweek|era|hour|minute|second|millisecond|microsecond|epoch}"
	units = "{millennium|century|decade|year|quarter|month|week|day|hour|minute|second|millisecond|microsecond}"
	zones = "{UTC|America/New_York|Asia/Kolkata|Australia/Lord_Howe|Europe/London}"

	anyType = "{boolean|tinyint|smallint|integer|bigint|hugeint|utinyint|usmallint|uinteger|ubigint|float|double|decimal(4, 1)|decimal(18, 3)|decimal(38, 10)|decimal(38, 0)|varchar}"
	anyTime = "{date|time|timestamp|timestamp_s|timestamp_ms|timestamp_ns|timestamptz|varchar}"
)

// probes apply each function, operator and cast once, to columns and literals.
// They may fail, and their floats may differ in the last digits. Here {N} stands
// for a number of any kind, {I} for an integer, and {T} for a date or timestamp.
var probes = []string{
	"{N} {+|-|*} {N}", "{N} / {N}", "{N} // {N}", "{d} % {i}", "{i} % {d}", "{i} % {g}", "{f} % {N}", "{d} % {d}", "try_cast({w} as decimal(38, 10)) % {d}", "{I} {%|//} {I}", "{add|subtract|multiply|divide|mod}({I}, {I})", "- {N}", "{f} {^|**} {f}", "{pow|power}({N}, {i}) / 3",
	"{I} & {I}", "{I} | {I}", "xor({I}, {I})", "~ {I}", "{I} {<<|>>} ({i} % 70)", "bit_count({i})", "bit_count(try_cast({x} as ubigint))", "{?} || {?}",
	"{=} {=|<|>=|is distinct from} {=}", "{I} {=|<|>} {I}", "{d} {=|<|>} {I}", "{w} {=|<} {d}", "{T} {=|<|>=} {T}", "{=} in ({=}, {=})", "({=}, {i}) {=|<|>=} ({=}, {i})",
	"{greatest|least|coalesce}({N}, {N})", "{greatest|least|coalesce}({T}, {T})", "{greatest|least}({=}, {=})", "{greatest|least}({d}, {i}, {d})", "[{N}, {N}]", "{i} {=|<>|<} {any|all}({l})", "{i} in [{i}, {i}]",

	"{cast|try_cast}({N} as " + anyType + ")", "{cast|try_cast}({s} as " + anyType + ")", "('+' || abs({i} % 200))::" + anyType, "{b}::" + anyType, "{T}::" + anyTime, "try_cast({t} as " + anyTime + ")",
	"{cast|try_cast}({s} as " + anyTime + ")", "{cast|try_cast}({s} as {interval|uuid|blob|integer[]|varchar[]|" + labelType + "})", "{?}::varchar", "[{?}]::varchar",
	"struct_pack(a := {?})::varchar", "{cast|try_cast}({l} as {tinyint|varchar|double}[])", "{cast|try_cast}({m} as integer[])",
	"{cast|try_cast}({r} as struct(a {tinyint|varchar}, b {varchar|integer}))", "{p}::map(varchar, {bigint|varchar})", "{u}::blob", "try_cast({e} as {integer|enum('mid', 'low')})",
	"try_cast({s} as {integer[][]|struct(a integer, b varchar)|map(varchar, integer)})", "date_trunc('" + units + "', {v})", "{e} {=|<>} {s}",

	"{abs|sign|floor|ceil|ceiling|trunc|round|even}({N})", "{round|trunc}({N}{ + 0::utinyint, -2| + 0::tinyint, -1|, 0|, 1|, 2|, 5|, 20})", "{round|trunc}({f}, ({i} % 5)::integer)", "{round_even|roundbankers}({f}, {0|1})",
	"{fdiv|fmod}({f}, {f})", "{sqrt|cbrt|exp|ln|log|log10|log2|gamma|lgamma|degrees|radians}({N})", "log({f}, {f})", "pi() * {i}",
	"{sin|cos|tan|cot|asin|acos|atan|sinh|cosh|tanh|asinh|acosh|atanh}({f})", "atan2({f}, {f})", "{isnan|isinf|isfinite|signbit}({f})", "{isinf|isfinite}({T})",
	"{gcd|lcm|greatest_common_divisor|least_common_multiple}({I}, {I})", "factorial(({i} % 40)::integer)", "random() between 0 and 1",

	"{length|len|char_length|character_length|strlen|bit_length|ascii|unicode|ord}({s})", "octet_length({y})",
	"{lower|lcase|upper|ucase|reverse|nfc_normalize|strip_accents|trim|ltrim|rtrim|regexp_escape}({s})", "{trim|ltrim|rtrim}({s}, {s})", forDuck("trim(--") + "btrim(\n{s})",
	"concat({?}, {s}, {N})", "concat_ws({s}, {s}, {i}, {a})", "{substring|substr}({s}, {i})", "substring({s} from {i} for {i})", "{left|right}({s}, {i})",
	"{lpad|rpad}({s}, ({i} % 20)::integer, {s})", "position({s} in {s})", "{strpos|instr|contains|starts_with|prefix|ends_with|suffix}({s}, {s})", "{s} ^@ {s}",
	"{replace|translate}({s}, {s}, {s})", "repeat({s}, {i} % 5)", "split_part({s}, {s}, {i})", "{string_split|str_split|string_to_array|split}({s}, coalesce({s}, ','))",
	"chr({i}::integer)", "{levenshtein|editdist3}({s}, {s})", "{hamming|mismatches}({s} || 'a', 'b' || {s})", "{s}[{i}]", "{s}[{i}:{i}]",
	"printf('{%d|%5d|%-5d.|%05d|%x|%,d|%+d}', {i})", "printf('{%s|%5s|%.2s|%-4s.}', {s})", "printf('{%f|%.2f|%8.1f|%e|%g}', {g}::double)",
	"format('{} and {}', {s}, {i})", "format('{:.2f} {:>6} {:,}', {d}::double, {s}, {i})", "format('{}', {?})",

	"{s} {like|not like|ilike|glob} {s}", "{s} {like|ilike} '{a%|%b|%X%c|_|__%|%é%|É|a\\%%|%\\_}'{| escape '\\'}", "{like_escape|ilike_escape}({s}, {s} || '%', '{a|\\}')",
	"{s} glob '{a*|a?|[a-b]*|[!a]*|*b?c}'", "{s} {similar to|~|!~} '{a.*|[0-9]+|.|(ab )*ab}'",
	"{regexp_matches|regexp_like|regexp_full_match}({s}, '{a|^a.|\\d+|^$|É|(?i)ab|\\w\\b|[^a]$}'{|, 'i'|, 'l'})", "regexp_matches({s}, {s})",
	"regexp_extract({s}, '{(a)(.)?|(\\d+)-(\\d+)|(.*?)(b+)|(x*)()}'{|, 1|, 2})", "regexp_extract_all({s}, '{(a)(.)?|(\\d+)|(.)|(b+)}'{|, 1})",
	"regexp_replace({s}, '{(a)|(\\d)|(b*)|^(.)|(\\s+)$}', '{|x|<\\1>|\\0\\0}'{|, 'g'|, 'gi'})", "{regexp_split_to_array|string_split_regex|str_split_regex}({s}, '{[ ,-]|X|b+|\\d+}')",

	"{T} {+|-} {v}", "{a} {+|-} {i}::integer", "{t} - {t}", "{a} - {a}", "epoch_us({T} - {z})", "{c} {+|-} {v}", "{a} + {c}", "{v} {+|-} {v}", "- {v}", "{v} {*|/} {i}", "{v} * {0.5e0|1.25e0}", "date_add({T}, {v})",
	"{date_trunc|datetrunc}('" + units + "', {T})", "{date_diff|datediff|date_sub|datesub}('" + units + "', {t}, {t})", "{date_diff|date_sub}('" + units + "', {a}, {n})", "date_diff('" + units + "', {a}, {a})", "date_diff('" + units + "', {z}, {z})", "date_diff('{hour|second}', {c}, {c})",
	"time_bucket(interval {1 day|7 day|5 minute|1 month|5 month|1 year}, {T})", "time_bucket(interval {3 day|2 month}, {t}, timestamp '2024-01-31 01:00:00')", "age({t}, {t})",
	"{last_day|dayname|monthname|epoch|epoch_ms|epoch_us|epoch_ns|julian}({T})", "{epoch|epoch_ms|epoch_us}({v})", "epoch({c})",
	"make_date({i}, {i}, {i})", "make_date({i}::integer)", "make_time({i}, {i}, {0|1.5|59.999999|60})", "make_timestamp(2024, {i}, {i}, {i}, 3, 4.5)", "{make_timestamp|epoch_ms}({i}::bigint)",
	"to_timestamp({N})", "{z} at time zone '" + zones + "'", "timezone('" + zones + "', {t})",
	"strftime({T}, '{%Y %y %m %b %B|%d %j %a %A %w %u|%G %V %U %W|%H %I %p %M %S|%g %f %n|%x %X %T %c %%|%-d %-m %-H %-j|%z}')",
	"{strptime|try_strptime}(replace(replace({s}, 'inf', ''), 'epoch', ''), '{%Y-%m-%d|%Y-%m-%d %H:%M|%H:%M:%S|%y|%j|%Y-%m-%d %H:%M:%S%z|%Y-%m-%dT%H:%M:%S.%fZ}')",
	"try_strptime(strftime(date '2024-02-29' + {c}, '%d %b %Y %I:%M %p'), ['%Y', '%d %b %Y %I:%M %p'])",
	"year({now|get_current_timestamp|transaction_timestamp|current_localtimestamp|today}()) > 2000", "{current_timestamp|localtimestamp|current_date} > date '2000-01-01'",
	"{current_time|localtime|get_current_time()|current_localtime()} is null",
	"{date_part|datepart}('" + parts + "', {T})", parts + "({T})", "{weekofyear|dayofmonth|weekday|nanosecond|timezone_hour|timezone_minute}({T})",
	parts + "({v})", "{hour|minute|second|millisecond|microsecond}({c})",
	"{to_millennia|to_centuries|to_decades|to_years|to_quarters|to_months|to_weeks|to_days|to_hours|to_minutes|to_microseconds}({i}::integer)",
	"{to_seconds|to_milliseconds}({f})", "interval ({i}) {day|hour|second}", forDuck("epoch_us(--") + "interval_length(\n{v})::bigint",

	"{list_value|list_pack}({=}, {=})", "{list_extract|list_element|array_extract}({l}, {i})", "{m}[{i}]", "{array_slice|list_slice}({l}, {i}, {i})", "{array_length|len}({m})", forDuck("len(--") + "list_length(\n{l})",
	"{list_contains|list_has|array_contains|array_has|contains|list_position|list_indexof|array_position|array_indexof}({l}, {i})", "{list_contains|list_position}([{=}, {=}], {=})",
	"{list_has_any|array_has_any|list_has_all|array_has_all}({l}, {l})", "{list_concat|list_cat|array_concat|array_cat|concat}({m}, {m})",
	"{list_append|array_append|array_push_back}({l}, {N})", "{list_prepend|array_prepend}({s}, {m})",
	"{list_reverse|array_reverse|list_sort|array_sort|list_reverse_sort|array_reverse_sort|list_unique|array_unique|list_min|list_max}([{=}, {=}, {=}])",
	"list_sort({l}, '{ASC|DESC}')", "list_sort({list_distinct|array_distinct}({m}))", "list_sum([{N}, {i}])", "list_sum({l})", "flatten([{l}, {l}])",
	"array_to_string({m}, '{,|}')", forDuck("array_to_string(--") + "list_to_string(\n{l}, '-')", "{range|generate_series}({i} % 9{|, 7|, -5, -2})", "{range|generate_series}(timestamp '2024-01-31', timestamp '2024-05-01', {interval 1 month|interval 20 day})",
	"struct_extract(coalesce({r}, {r}, {r}), '{a|b}')", "map([{=}, {=}], [{?}, null])", "{map_extract_value|map_extract|element_at|map_contains|contains}({p}, coalesce({s}, 'a'))", "{map_keys|map_values|map_entries|cardinality}({p})",

	"hash({i}) is null", "{md5|sha1|sha256|hex|to_hex|encode|url_encode|url_decode|unhex|from_hex|from_base64}({s})", "{hex|bin|to_binary}({I})", "{to_base64|base64|decode|hex|md5}({y})",
	"length({uuid|uuidv4|gen_random_uuid}()::varchar)", "case when {b} then error('no') else 1 end",
}
