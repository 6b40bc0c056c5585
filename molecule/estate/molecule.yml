---
# One host with hand-built web servers, Liberty, Tomcat, PostgreSQL, HAProxy and Postfix.
ansible:
  playbooks:
    prepare: prepare.yml
scenario:
  test_sequence: [create, prepare, converge, verify, destroy]
