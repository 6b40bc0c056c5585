---
# Real nginx: installed on a bare host, and added to one that already serves a site.
ansible:
  playbooks:
    prepare: prepare.yml
