select customer_id, count(*) as refund_count, sum(order_total) as refund_total
from $recent
where status = 'refunded'
group by customer_id
