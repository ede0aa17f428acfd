# Every engine must give these answers. Cells are joined with `,` and rows with `; `.
# FAILS is an error in the run, and REFUSED one before it.
tables:
  v:
    columns:
      {seven: integer, zero: integer, big: integer, least: integer, nothing: integer,
       price: "decimal(18,2)", rate: "decimal(6,4)", wide: "decimal(38,0)", half: float, huge: float,
       word: string, padded: string, digits: string, yes: boolean, day: date, moment: timestamp}
    rows:
      - "7,0,9223372036854775807,-9223372036854775808,,9999999999999999.99,0.0825,\
        99999999999999999999999999999999999999,2.5,1e308,Straße,\t a \u00a0 ,42,true,2024-02-29,\
        2024-02-29 13:00:00.25"
  l:
    columns: {id: integer, name: string, amount: "decimal(6,2)"}
    rows: ["1,b,0.10", "2,B,0.20", "3,é,", ",a,10.00", "3,,-2.50"]
  r:
    columns: {id: integer, tag: string}
    rows: ["1,x", "1,y", "4,z", ",n"]

expressions:
  # Integers
  -seven / 2: "-3"
  -seven % 3: "-1"
  seven / (zero - 2): "-3"
  seven / zero: FAILS
  seven % zero: FAILS
  nothing / zero: "null"
  big + 1: FAILS
  least / -1: FAILS
  least % -1: "0"
  abs(least): FAILS
  -least: FAILS
  2147483647 + 1 + zero: "2147483648"
  length(word) * 2000000000: "12000000000"
  case when yes then 100000 end * 100000: "10000000000"
  nullif(100000, zero) * 100000: "10000000000"
  seven - (seven - 1) - - 1: "2"
  seven + 1_000 + 0x1F + 0o17 + 0b11: "1056"
  seven + 5_000_000_000 + 0X1_0000_000E: "9294967317"
  least = -0x8000000000000000: "true"
  seven + 0xFFFFFFFFFFFFFFFF: "18446744073709551622"
  seven + 0x1_0000_0000_0000_0000: REFUSED
  seven + 1_000.000_5: "1007.0005"

  # Decimals
  price + price: "19999999999999999.98"
  price * rate: "824999999999999.999175"
  wide + 1: FAILS
  wide * 2: FAILS
  wide - 1: "99999999999999999999999999999999999998"
  seven / 3.0: "2.333333333333"
  round(-seven / 2.0): "-4"
  round(price / seven, 10): "1428571428571428.5700000000"
  round(round(1.449 / (seven - 6), 2), 1): "1.5"
  round(1.449 / (seven - 6), 1): "1.4"
  cast(wide / (wide - 1) as numeric(38,37)): "1.0000000000000000000000000000000000000"
  rate / zero: FAILS
  rate % 0.02: "0.0025"
  round(rate, 3): "0.083"
  round(rate, 6): "0.082500"
  round(price, -3): "10000000000000000"
  trunc(-rate, 2): "-0.08"
  floor(-rate) || ' ' || ceil(-rate) || ' ' || sign(-rate): "-1 0 -1"
  coalesce(rate, seven): "0.0825"
  greatest(rate, nothing, -1): "0.0825"
  rate = '0.08250': "true"
  rate in (0.083, 1): "false"
  rate::numeric(38,20) * rate::numeric(38,20): REFUSED

  # Floats
  round(half): "2"
  half::int: "2"
  huge * 10: FAILS
  half / zero: FAILS
  1 / huge / huge: FAILS
  (half * 'Infinity' - 'Infinity') > huge: "true"
  (half * 'NaN')::numeric(5,2): FAILS
  round((half * 0.402)::numeric, 2): "1.01"
  sqrt(-half): FAILS
  ln(zero): FAILS
  power(half, 2) + log(100) + exp(zero): "9.25"
  huge::text: 1e+308
  price::float: 1e+16
  sqrt(rate): "0.287228132327"

  # Text
  upper(word) || lower('İΣ'): STRAßEiσ
  "'[' || trim(padded) || ']'": "[\t a \u00a0]"
  initcap(word || '٣a ٣ b1c ⅳx'): Straße٣A ٣ B1c Ⅳx
  trim(both 'Se' from word): traß
  length(word) || '/' || octet_length(word): 6/7
  substr(word, -1, 4) || substring(word from 5): Stße
  substr(word, 2, -1): FAILS
  left(word, -2) || right(word, -4) || right(word, 9): StraßeStraße
  lpad(digits, 5, 'éo') || rpad(word, 2) || lpad(digits, 5, ''): éoé42St42
  split_part(word, 'a', -1) || split_part(word, '', 1): ßeStraße
  position('e' in word): "6"
  replace(word, '', 'x') || reverse(word) || repeat('ab', -1): StraßeeßartS
  translate(word, 'ßS', 's'): trase
  concat(word, nothing, rate, yes): Straße0.0825t
  concat_ws('-', '', nothing, word): -Straße
  word || nothing: "null"
  seven + 1 || word: 8Straße
  word < 'a': "true"
  least(word, 'a', null): Straße
  word like 'Stra_e' and word not like 's%' and word ilike 's%': "true"
  word || '%' like '%e!%' escape '!': "true"
  word || '_' like word || '\_': "true"
  word ~ 'ra.e$' and padded ~ '^\s' and word !~ '^\w+$': "true"
  starts_with(word, 'St'): "true"

  # Casts
  digits::int + 1: "43"
  (digits || '.5')::int: FAILS
  ('0x' || digits)::int: FAILS
  (' ' || digits || '.005 ')::numeric(5,2): "42.01"
  (digits || 'e1')::float: "420"
  replace(digits, '42', 'NaN')::numeric(5,2): FAILS
  replace(digits, '42', 'today')::date: FAILS
  replace(digits, '42', '2023-02-29')::date: FAILS
  replace(digits, '42', '2024-01-01T01:00+02:00')::timestamptz: 2023-12-31 23:00:00+00:00
  replace(digits, '42', 'Yes')::boolean: "true"
  replace(digits, '42', '[1, 2')::json: FAILS
  price::numeric(17,1): FAILS
  (rate * 100)::int + yes::int: "9"
  seven::boolean: "true"
  word::varchar(2): St
  moment::text || ' ' || moment::timestamptz::text: 2024-02-29 13:00:00.25 2024-02-29 13:00:00.25+00
  moment::date = day and moment > day and moment::time > '13:00': "true"
  day::int: REFUSED
  '"NOT"()': REFUSED
  '"AND"()': REFUSED

  # Logic
  seven in (1, nothing): "null"
  seven not between 8 and nothing: "true"
  (nothing > 1) is not false: "true"
  nothing is distinct from null: "false"
  not yes = false: "true"
  case seven when 7 then 0.5 else wide / wide end: "0.500000000000"
  case when zero <> 0 then seven / zero else -1 end: "-1"
  # Dates, intervals and zones
  (day + interval '1 year')::date: "2025-02-28"
  make_interval(seven * 100000000): FAILS
  make_interval(0, 0, seven * 100000000): FAILS
  (day - 29 + interval '1 month')::date: "2024-02-29"
  day - date '2023-12-31': "60"
  extract(isodow from day)::int: "4"
  extract(week from day - 60)::int: "52"
  date_trunc('quarter', moment)::date: "2024-01-01"
  to_char(moment, 'YYYY/MM/DD HH24'): 2024/02/29 13
  to_date('31.01.' || (2017 + seven), 'DD.MM.YYYY'): "2024-01-31"
  make_date(2023, 2, 22 + seven): FAILS
  interval '1 month -1 day' * (seven - 6) = interval '29 days': "true"
  interval '1 day -1 hour' * (seven - 6) < interval '23 hours 30 minutes': "true"
  replace(word, left('a', zero), nothing::text): "null"
  # Regular expressions
  substring(word from '(\w)+'): REFUSED
  substring(word from '(S|St)(tr|r)'): REFUSED
  substring(word from '((?:[Str])+)'): Str
  regexp_replace(word, '(t|r)+', '-'): S-aße
  regexp_replace(word, '[aß]', '_', 'g'): Str__e
  regexp_replace(word, '(S)(t)', '\2\1'): tSraße
  substring(word from 'r(.+)e'): aß
  word ~* '^STRA': "true"
  word similar to '(S|T)_r%': "true"
  word not similar to 'S.*': "true"
  format('%s of %s%%%s', seven, digits, nothing): 7 of 42%
  ('a_' || digits) similar to '[[:alnum:]_]+': "true"
  ('a.' || digits) similar to '[[:alnum:]_]+': "false"
  format('%I', word): REFUSED
  # JSON
  ('{"a":[1,{"b":' || digits || '}]}')::jsonb -> 'a' -> 1 ->> 'b': "42"
  ('{"a":null,"n":' || digits || '}')::jsonb ->> 'a': "null"
  word::jsonb ->> 'a': FAILS
  (jsonb_build_object('b', seven, 'a', 1) || '{"a":2}') - 'b': '{"a": 2}'
  (to_jsonb(seven) || '[8, 9]') - 1: "[7, 9]"
  to_jsonb(half)::int: "3"
  to_jsonb(digits)::int: FAILS
  to_jsonb(seven - 6)::boolean: FAILS
  (jsonb_build_object('k', yes))['k']::boolean: "true"
  # Found by the differential test
  (-(half * zero))::text: "0"
  atan2(-(half * zero), -1) > 0: "true"
  (half * 4e22)::text: "9.999999999999999e+22"
  right(word, zero - 2147483648): FAILS
  left(nothing::text, big): FAILS
  chr(zero): FAILS
  # More of everyday SQL
  to_char(rate * 20000, 'FM9,990.00'): 1,650.00
  to_char(-rate, '99.99'): "  -.08"
  to_char(price, '9,999'): " #,###"
  width_bucket(seven, 0, 10, 5) * 10 + width_bucket(half, 10, 0, 4): "44"
  width_bucket(seven, nullif(seven, 7), 7, 4) is null: "true"
  width_bucket(-1e-20 * half, -1, 0, 10): "10"
  (day, day + 3) overlaps ('2024-02-01', '2024-03-01'): "true"
  log(2, seven + 1): "3.000000000000"
  (day, interval '2 days') overlaps (day + 1, day + 5): "true"
  (day, day + 1) overlaps (day + 1, day + 5): "false"
  (seven, nothing) is distinct from (7, null): "false"
  date_trunc('day', moment::timestamptz, 'Asia/Kathmandu'): 2024-02-28 18:15:00+00:00
  date_trunc('hour', moment::timestamptz, 'Asia/Kathmandu'): 2024-02-29 12:15:00+00:00

queries:
  - {sql: "select name from l order by name", gives: "B; a; b; é; null"}
  - {sql: "select amount from l order by amount desc limit 3 offset 1", gives: "10.00; 0.20; 0.10"}
  - {sql: "select name from l order by -amount nulls first, 1 offset 3", gives: "b; null"}
  - {sql: "select distinct id from l order by id", gives: "1; 2; 3; null"}
  - {sql: "select * from (select id from l order by id limit 2) s where id > 1", gives: "2"}
  - {sql: "select sum(amount) s, avg(amount) a, min(name) lo, max(name) hi, count(distinct id) n from l", gives: "7.80,1.950000000000,B,é,3"}
  - {sql: "select round(avg(id), 1) a, sum(id) / 2 h, count(*) filter (where id = 3) n from l", gives: "2.3,4.500000000000,2"}
  - {sql: "select sum(big) s from v, r", gives: "36893488147419103228"}
  - {sql: "select sum(wide) s from v, r where r.id = 1", gives: FAILS}
  - {sql: "select count(*) n, sum(id) s, avg(amount) a from l where false", gives: "0,null,null"}
  - {sql: "select 1 as one from l having count(*) > 1", gives: "1"}
  - {sql: "select 5 as k, count(*) n from l where false group by 1", gives: ""}
  - {sql: "select id % 2 as odd, count(*) n from l group by odd having sum(amount) < 1 order by n desc", gives: "1,3; 0,1"}
  - {sql: "select lower(name) n, bool_or(id = 1) b from l where name < 'c' group by lower(name) order by 1", gives: "a,null; b,true"}
  - {sql: "select l.name, tag from l join r using (id) order by tag", gives: "b,x; b,y"}
  - {sql: "select tag, name from l right join r on l.id = r.id order by tag", gives: "n,null; x,b; y,b; z,null"}
  - {sql: "select id from l full join r using (id) order by id", gives: "1; 1; 2; 3; 3; 4; null; null"}
  - {sql: "select count(*) n from l full join r on l.id > r.id", gives: "10"}
  - {sql: "select c from l left join (select id, 'found' as c from r where tag = 'x') s using (id) where name <= 'b' order by name", gives: "null; null; found"}
  - {sql: "select count(*) n from l, r where l.id = r.id and amount < 1", gives: "2"}
  - {sql: "select count(*) n from l left join (r join v on r.id < seven) on l.id = r.id", gives: "6"}
  - {sql: "with l as (select id + 1 as id from l), m(n) as (select max(id) from l) select id from l join m on id = n", gives: "4; 4"}
  - {sql: "select amount from l where id = 1 union select 0.1 union select null order by 1", gives: "0.10; null"}
  - {sql: "select n from l join (values (1, 'one'), (2, null)) k(id, n) using (id) order by id", gives: "one; null"}
  - {sql: "select id from l where id <> 1 and 6 / (id - 1) = 6", gives: "2"}
  - {sql: "select seven from v where zero <> 0 and seven / zero > 1", gives: ""}
  # Subqueries
  - {sql: "select count(*) n from l where id not in (select id from r)", gives: "0"}
  - {sql: "select count(*) n from l where not exists (select 1 from r where r.id = l.id)", gives: "4"}
  - {sql: "select id from l where id < all (select id from r where id > 1) and id > 1 order by 1", gives: "2; 3; 3"}
  - {sql: "select id, (select count(*) from r where r.id = l.id) n from l where id < 3 order by 1", gives: "1,2; 2,0"}
  - {sql: "select (select tag from r where id = 1) t from v", gives: FAILS}
  - {sql: "with recursive n(i) as (select seven from v union all select i + 1 from n where i < 9) select sum(i) s from n", gives: "24"}
  - {sql: "select id from l where exists (select 1 from r where r.id = l.id offset 1)", gives: "1"}
  - {sql: "select case when id = 2 then (select tag from r where r.id = l.id) else '-' end t from l where id < 3 order by id", gives: "-; null"}
  - {sql: "select coalesce(seven, (select id from r)) n from v", gives: "7"}
  - {sql: "select case when id <> 1 then (select max(r.id) / (l.id - 1) from r) end n from l where id < 3 order by id", gives: "null; 4"}
  - {sql: "select l.id, r.tag from l left join r on r.id = l.id and not exists (select 1 from r later where later.id = l.id and later.tag > r.tag) where l.id < 3 order by 1", gives: "1,y; 2,null"}
  - {sql: "select a + b n from (select max(id) a from l), (select min(id) b from r)", gives: "4"}
  - {sql: "select tag from (select id from l) join (select * from r) using (id) order by 1", gives: "x; y"}
  - {sql: "select id from (select id from l), (select id from r)", gives: REFUSED}
  - {sql: "select a[source:target] s, a[value:keys] v from (select array[1,2,3] a, 1 source, 2 target, 2 as value, 3 keys)", gives: "[1,2],[2,3]"}
  # An order is kept, or the query is refused
  - {sql: "select id from (select id from r order by id desc nulls last) s limit 1", gives: "4"}
  - {sql: "with s as (select id from r order by id desc) select id from s limit 1", gives: REFUSED}
  - {sql: "select distinct on (id) id, tag from (select * from r order by id, tag desc) s", gives: REFUSED}
  - {sql: "select string_agg(tag, '') t from (select * from (select tag from r order by tag desc) a where tag > '') b", gives: REFUSED}
  - {sql: "with s as (select tag from r order by tag desc) select array(select tag from s) a", gives: REFUSED}
  - {sql: "select string_agg(w, '') t from (select unnest(array['b', 'a']) w) s", gives: REFUSED}
  # Sets and groups
  - {sql: "select id from l intersect select id from r order by 1", gives: "1; null"}
  - {sql: "select id from l except all select 3 order by 1", gives: "1; 2; 3; null"}
  - {sql: "select distinct on (id) id, tag from r order by id, tag desc", gives: "1,y; 4,z; null,n"}
  - {sql: "select id, grouping(id) g, count(*) n from r group by rollup (id) order by 2, 1", gives: "1,0,2; 4,0,1; null,0,1; null,1,4"}
  - {sql: "select string_agg(name, '-' order by name desc) s from l", gives: "é-b-a-B"}
  - {sql: "select var_pop(id) v from r where id > 0", gives: "2.000000000000"}
  # Windows
  - {sql: "select rank() over (order by id) k from l order by 1", gives: "1; 2; 3; 3; 5"}
  - {sql: "select sum(amount) over (order by id) s from l order by id", gives: "0.10; 0.30; -2.20; -2.20; 7.80"}
  - {sql: "select lag(tag, 1, '-') over (order by tag) p from r order by tag", gives: "-; n; x; y"}
  - {sql: "select id from r order by id fetch first 1 row with ties", gives: "1; 1"}
  # A condition protects what is computed after it
  - {sql: "select sum(6 / (id - 1)) filter (where id <> 1) s from l", gives: "12"}
  - {sql: "select id from l where id = 1 or 6 / (id - 1) = 6 order by 1", gives: "1; 2"}
  - {sql: "with n as (select word as s from v union all select digits from v), d as (select s from n where s ~ '^[0-9]+$') select s from d where s::int > 1", gives: "42"}
  - {sql: "select 'all' as g, count(*) n from r group by rollup (1) order by 1", gives: "all,4; null,4"}
  - {sql: "select count(r.*), any_value(tag) from r", gives: "4,n"}
  - {sql: "select count(r.*) from l left join r on r.id = l.id", gives: REFUSED}
  - {sql: "select count(b.*) from l left join (select id, 1 as one from r) b on b.id = l.id", gives: "2"}
  - {sql: "select to_jsonb(r) from r where id = 4", gives: '{"id": 4, "tag": "z"}'}
  - {sql: "select lag(tag, -1) over (order by tag) from r order by tag", gives: "x; y; z; null"}
  - {sql: "select max(id) + 1, min(id) - 1 from r", gives: "5,0"}
  - {sql: "select count(*) over (order by big range between 1 preceding and 1 following) from v", gives: "1"}
  - {sql: "select (select count(*) from r full join l on l.id = r.id and l.id < v.seven - 5) n from v", gives: "8"}
  - {sql: "select (select count(tag) from l left join r on r.id = l.id and r.id < v.seven) n from v", gives: "2"}
  - {sql: "select (select max(n) from (select count(*) over (partition by id < v.seven) n from r) s) m from v", gives: "3"}
  - {sql: "select case when exists (select from r where id = seven) then (select tag from r where id = seven - 6) end t from v", gives: "null"}
  - {sql: "select (select s.span from v) t from (select id, case when id = 4 then interval '1 month' else interval '30 days' end span from r where tag > 'x') s order by id", gives: "30 days; 1 mon"}
  - {sql: "select case when word ~ '^[0-9]+$' then word::int in (select id from r) end from v", gives: "null"}
  - {sql: "select case when word !~ '^[0-9]+$' then 'bad' when exists (select from r where id = word::int) then 'known' end from v", gives: "bad"}
  - {sql: "select seven from v where zero = 0 or exists (select from r where id > 10 / zero)", gives: "7"}
  - {sql: "select sum((select count(*) from r where id > 10 / zero)) filter (where zero <> 0) from v", gives: "null"}
  - {sql: "select coalesce(nothing, seven, (select id from r where id < seven)) from v", gives: "7"}
  - {sql: "select case when zero > 0 then (select count(*) from r where 10 / coalesce(zero, 0) > id) end from v", gives: "null"}
  - {sql: "select case when zero > 0 then (select c from (select 100 / count(*) c from r where id <= zero) q order by c limit 1) end from v", gives: "null"}
  - {sql: "select exists (select id from r except all select seven) from v", gives: "true"}
  - {sql: "select (select max(s) from (select sum(k) over () s from (select seven k from r) w) q) from v", gives: "28"}
  - {sql: "select round(stddev(id * 1e9 / 3.0), 3), round(var_pop(amount / 3 * 0.25), 6) v from l", gives: "319142369.252,0.158142"}
  - {sql: "select concat(seven, 'x') from v group by rollup (seven, seven::text) order by 1", gives: "7x; 7x; x"}
  - {sql: "select to_jsonb(q) from (select seven * 2, zero from v) q", gives: REFUSED}
  - {sql: "select (select to_jsonb(seven) from (select 1 k) seven) from v", gives: "7"}
  - {sql: "select count(*) from r group by false and id > 1 order by false and min(id) > 1", gives: "4"}

# Some engine hands these to the local one.
queries_that_may_fall_back:
  - {sql: "select l.id, t.tag from l, lateral (select tag from r where r.id = l.id order by tag desc limit 1) t", gives: "1,y"}
  - {sql: "select n from v, generate_series(seven, 1, -3) n order by 1", gives: "1; 4; 7"}
  - {sql: "select part from v, unnest(string_to_array(word, 'a')) part order by 1", gives: "Str; ße"}
  - {sql: "select (array_agg(tag order by tag))[2] t from r", gives: "x"}
  - {sql: "select percentile_cont(0.5) within group (order by id) m from l", gives: "2.5"}
  - {sql: "select extract(hour from moment at time zone 'UTC' at time zone 'Asia/Kathmandu')::int h from v", gives: "18"}
  - {sql: "select string_agg(upper(w), ' ') t from v, regexp_split_to_table(word || ' b a', ' ') w where length(w) = 1", gives: "B A"}
  - {sql: "select array_to_string(array(select n + seven from unnest(array[2, 1]) n), '/') t from v", gives: "9/8"}
  - {sql: "select percentile_disc(0.28) within group (order by n) p from v, generate_series(1, 18 + seven) n", gives: "8"}
  - {sql: "select extract(day from least(interval '40 days' * (seven - 6), interval '1 month'))::int d from v", gives: "0"}
  - {sql: "select count(*) n from r where id < 5 group by case when id = 1 then interval '1 month -1 day' else interval '29 days' end", gives: "3"}
  - {sql: "select id from r where tag > 'x' order by case when id = 4 then interval '1 day -1 hour' else interval '23 hours 30 minutes' end", gives: "4; 1"}
  - {sql: "select mode() within group (order by 'a'::text) m from r", gives: "a"}
  - {sql: "select corr(id, 0.1), regr_slope(id, 0.1), regr_r2(0.1, id), regr_count(id, amount) from l", gives: "null,null,1,3"}
  - {sql: "select stddev(case when id = 4 then 'infinity'::float else id end), var_samp('nan'::float) filter (where id = 4) from r", gives: "NaN,null"}
  - {sql: "select percentile_cont(array[0.25, 1]) within group (order by id) from l", gives: "[1.75,3]"}
  - {sql: "select percentile_cont(0.5) within group (order by id * interval '1 day') from l", gives: "2 days 12:00:00"}
  - {sql: "select extract(dow from (array[day])[-1]) from v", gives: "null"}
  - {sql: "select lead((array[day])[-1], 1, day) over () from v", gives: "2024-02-29"}
  - {sql: "select array_to_string(array_remove(array[1, seven, nothing, 7], 7), '/', '?') from v", gives: "1/?"}
  - {sql: "select (array[1, seven, 3])[2:], to_jsonb(array_replace(array[word, 'a'], 'a', 'b')) from v", gives: '[7,3],["Straße", "b"]'}
  - {sql: "select a, b from v, unnest(array[seven, 8], array[word]) u(a, b) order by a", gives: "7,Straße; 8,null"}
  - {sql: "select (array[5, 6, seven])[2:seven] from v", gives: "[6,7]"}
  - {sql: "select array_remove(array[id], 1) = '{}', count(*) from r group by array_remove(array[id], 1) = '{}' order by 1", gives: "false,2; true,2"}
  - {sql: "select array_to_string(string_to_array(digits || ',7', ',')::numeric(4,1)[], '/') from v", gives: "42.0/7.0"}
  - {sql: "select jsonb_typeof(to_jsonb(seven)) = 'array' and exists (select from jsonb_array_elements(to_jsonb(seven))) from v", gives: "false"}
  - {sql: "select e from (select distinct seven as item from v) t, jsonb_array_elements(jsonb_build_array(item + 1)) as e", gives: "8"}
  - {sql: "select mode() within group (order by tag = any(array_remove(array[tag], 'x'))) from r", gives: "true"}
