{{ config(post_hook="alter table {{ this }} add primary key (customer_id)") }}

with paid_orders as (
  select customer_id, count(order_id) as order_count, sum(order_total) as order_total
  from {{ source('shop', 'orders') }}
  where status = '{{ var("included_status", "paid") }}'
  group by customer_id
)
select c.customer_id, c.full_name, c.email,
       coalesce(p.order_count, 0) as paid_order_count,
       cast(coalesce(p.order_total, 0) as decimal(18, 2)) as paid_order_total
from {{ source('shop', 'customers') }} c
left join paid_orders p on p.customer_id = c.customer_id
