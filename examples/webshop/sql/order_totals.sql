select order_id, customer_id, sku, ordered_at::date as ordered_on, status, quantity,
       round(quantity * unit_price * (100 - discount_percent) / 100, 2) as total
from orders
