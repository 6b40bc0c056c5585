---
all:
  hosts:
    shared-apache: {lab_image: debian13}
    shared-nginx: {lab_image: debian13}
  vars:
    # As on a real host, root then reaches pkcsslotd without the token's group, which a timer's root lacks.
    lab_options: [--cap-add=IPC_OWNER]
