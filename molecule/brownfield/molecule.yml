---
# Hand-written Apache and nginx hosts. The tests go on from discovery to the token, and back.
ansible:
  playbooks:
    prepare: prepare.yml
scenario:
  test_sequence: [create, prepare, converge, verify, destroy]
