with paid_orders as (
  select customer_id, count(order_id) as order_count, sum(order_total) as order_total
  from orders
  where status = :included_status
  group by customer_id
)
select c.customer_id, c.full_name, c.email,
       coalesce(p.order_count, 0) as paid_order_count,
       coalesce(p.order_total, 0) as paid_order_total
from customers c
left join paid_orders p on p.customer_id = c.customer_id
