# The shop's web service
replicas: 1 # per zone
image:
  repository: shop/web
  tag: "1.5.0"
ports:
  - 80
  - 443
env:
  - name: LOG_LEVEL
    value: info
  - name: CURRENCY
    value: EUR
