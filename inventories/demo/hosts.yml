---
web:
  hosts:
    shop:
    api:
    partner:
