select customer_id, trim(full_name) as full_name, lower(trim(email)) as email
from $customers
where email like '%@%'
