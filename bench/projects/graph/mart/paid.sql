select order_id, customer_id, order_total, ordered
from $recent
where status = 'paid'
