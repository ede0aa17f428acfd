select b.customer_id, b.net_total, b.last_order,
       case when b.net_total >= 1000 then 'gold' when b.net_total >= 100 then 'silver' else 'bronze' end as segment
from $balances b
join $upstream u on u.customer_id = b.customer_id
