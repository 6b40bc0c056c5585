---
all:
  hosts:
    brownfield-apache: {lab_image: debian13-stack, lab_server: apache}
    brownfield-nginx: {lab_image: debian13-nginx, lab_server: nginx}
