name: shop_example
profile: shop_example
flags:
  send_anonymous_usage_stats: false
vars:
  openmetadata_service_name: warehouse
