select c.customer_id, c.full_name, c.email, s.last_order,
       coalesce(s.paid_total, 0) - coalesce(r.refund_total, 0) as net_total
from $contacts c
left join $spending s on s.customer_id = c.customer_id
left join $refunds r on r.customer_id = c.customer_id
