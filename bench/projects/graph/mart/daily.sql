select customer_id, ordered, count(*) as order_count, sum(order_total) as day_total
from $paid
group by customer_id, ordered
