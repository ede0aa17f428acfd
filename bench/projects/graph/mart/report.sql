select s.customer_id, s.segment, s.net_total, d.day_total as best_day_total, s.last_order
from $segments s
left join $best_day d on d.customer_id = s.customer_id
