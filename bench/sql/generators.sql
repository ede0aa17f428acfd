-- The benchmark's data, as DuckDB table macros.
-- Integer arithmetic only (no random(), no hash()), so the bytes do not depend on the DuckDB version.
set autoinstall_known_extensions = false;
create macro m0(i, s) as ((i + s * 7919) * 48271) % 2147483647;
create macro mix(i, s) as (m0(i, s) * m0(i, s + 1)) % 2147483647;

-- ASCII, unquoted and in id order, with stray spaces and capitals.
create macro raw_customers(n) as table
with names as (
  select i,
    ['Ada','Grace','Alan','Edsger','Barbara','Donald','Margaret','Ken','Dennis','Frances','John','Radia','Leslie','Niklaus','Katherine','Tony'][1 + mix(i,1) % 16] as f,
    ['Lovelace','Hopper','Turing','Dijkstra','Liskov','Knuth','Hamilton','Thompson','Ritchie','Allen','Backus','Perlman','Lamport','Wirth','Johnson','Hoare','McCarthy'][1 + mix(i,3) % 17] as l
  from range(1, n + 1) t(i))
select i as customer_id,
  case when mix(i,5) % 10 = 0 then ' ' || f else f end as first_name,
  case when mix(i,7) % 10 = 0 then l || ' ' else l end as last_name,
  case when mix(i,9) % 4 = 0 then ' ' else '' end || f || '.' || l || i ||
  case when mix(i,11) % 3 = 0 then '@EXAMPLE.COM' else '@example.com' end ||
  case when mix(i,13) % 5 = 0 then '  ' else '' end as email
from names;

create macro customers(n) as table
select customer_id, trim(first_name) || ' ' || trim(last_name) as full_name, lower(trim(email)) as email
from raw_customers(n);

-- 80% are paid. They belong to the first 98% of n / 10 customers.
create macro orders(n) as table
select i as order_id, 1 + mix(i,15) % greatest(1, n * 98 // 1000) as customer_id,
  ((mix(i,17) % 50000)::decimal(10,0) * 0.01)::decimal(12,2) as order_total,
  case mix(i,19) % 10 when 0 then 'cancelled' when 1 then 'refunded' else 'paid' end as status
from range(1, n + 1) t(i);
