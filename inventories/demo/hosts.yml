---
web:
  hosts:
    shop:
    api:
    partner:
# This host already serves hand-written sites. Its other variables come from the playbook discover.
running:
  hosts:
    intranet:
      lab_image: debian13-stack
      lab_running: apache
