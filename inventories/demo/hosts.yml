---
web:
  hosts:
    shop:
    api:
    partner:
# It serves hand-written sites before the collection comes. Its other variables are what discovery proposes.
running:
  hosts:
    intranet:
      lab_image: debian13-stack
      lab_running: apache
