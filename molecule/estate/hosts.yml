---
all:
  hosts:
    estate: {lab_image: debian13-estate}
  vars:
    # As on a real host, root can then see which ports and files other users' processes have.
    lab_options: [--cap-add=SYS_PTRACE]
