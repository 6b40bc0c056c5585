---
all:
  hosts:
    acme-apache: {lab_image: debian13-stack, lab_server: apache}
    acme-nginx: {lab_image: debian13-nginx, lab_server: nginx}
