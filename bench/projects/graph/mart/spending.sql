select customer_id, count(*) as order_count, sum(order_total) as paid_total, max(ordered) as last_order
from $paid
group by customer_id
having sum(order_total) > 0
