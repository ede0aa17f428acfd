with ranked as (
  select customer_id, ordered, day_total,
         row_number() over (partition by customer_id order by day_total desc, ordered) as place
  from $daily
)
select customer_id, ordered, day_total from ranked where place = 1
