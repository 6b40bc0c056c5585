---
# Shared by all scenarios. `make scenario` supplies Ansible's settings and the LAB_ variables.
prerun: false
ansible:
  cfg:
    defaults:
      inject_facts_as_vars: false
      interpreter_python: /usr/bin/python3
      callback_result_format: yaml
      timeout: 60
      internal_poll_interval: 0.01
    ssh_connection:
      pipelining: true
      ssh_args: -o ControlMaster=auto -o ControlPersist=60s
      ssh_common_args: -F '${LAB_SSH_CONFIG}'
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/hosts.yml
        - --extra-vars=zlinux_report_dir=${LAB_WORK}/report
        - --diff
  playbooks:
    create: ../create.yml
    destroy: ../destroy.yml
verifier:
  name: testinfra
  options:
    connection: ssh
    ssh-config: ${LAB_SSH_CONFIG}
    sudo: true
scenario:
  test_sequence: [create, prepare, check, converge, idempotence, verify, destroy]
