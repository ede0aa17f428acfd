select order_id, customer_id, order_total, status, ordered
from $orders
where ordered >= date '2024-01-01' and order_total > $number
