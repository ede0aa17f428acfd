{{ config(post_hook="alter table {{ this }} add primary key (customer_id)") }}

select customer_id,
       trim(first_name) || ' ' || trim(last_name) as full_name,
       lower(trim(email)) as email
from {{ ref('raw_customers') }}
