select email, sum(amount) as revenue from {{ ref('orders') }} group by email
