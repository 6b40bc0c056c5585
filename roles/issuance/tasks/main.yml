---
- name: Create the signing requests and open the orders
  zlinux.crypto.issuance:
    phase: order
    work: "{{ __zlinux_work | default(omit) }}"
  register: __zlinux_order

- name: Have the requests signed, then remove the challenges
  block:
    - name: Run zlinux_sign_request
      ansible.builtin.include_tasks:
        file: "{{ __zlinux_order.sign_request }}"
        apply: &unprivileged
          become: false
      loop: "{{ __zlinux_order.to_sign }}"
      loop_control:
        loop_var: zlinux_request
        label: "{{ zlinux_request.name }}"

    - name: Run zlinux_acme_dns_add
      ansible.builtin.include_tasks:
        file: "{{ __zlinux_order.acme_dns_add }}"
        apply: *unprivileged
      loop: "{{ __zlinux_order.records }}"
      loop_control: &each_record
        loop_var: zlinux_record
        label: "{{ zlinux_record.name }}"

    - name: Publish the http-01 responses on the web servers
      zlinux.crypto.http_challenge:
        answers: "{{ __zlinux_order.answers }}"
      delegate_to: "{{ __zlinux_web_host }}"
      loop: "{{ __zlinux_order.web_hosts }}"
      loop_control: &each_host
        loop_var: __zlinux_web_host

    - name: Collect the certificates
      zlinux.crypto.issuance:
        phase: collect
        requests: "{{ __zlinux_order.requests }}"
        work: "{{ __zlinux_order.work }}"
      register: zlinux_issuance_result

  always:
    - name: Remove the http-01 responses from the web servers
      zlinux.crypto.http_challenge:
      delegate_to: "{{ __zlinux_web_host }}"
      loop: "{{ __zlinux_order.leftovers.web_hosts }}"
      loop_control: *each_host

    - name: Run zlinux_acme_dns_remove
      ansible.builtin.include_tasks:
        file: "{{ __zlinux_order.acme_dns_remove }}"
        apply: *unprivileged
      loop: "{{ __zlinux_order.leftovers.records }}"
      loop_control: *each_record

- name: Install the certificates, and configure the sites that waited for them
  zlinux.crypto.steps:
    work: "{{ zlinux_issuance_result.work }}"
  register: __zlinux_done

- name: Go on with the services that trust other hosts
  ansible.builtin.include_role:
    name: zlinux.crypto.java_security
    tasks_from: after_peers
  when: __zlinux_done.rest.waits_for | default('') == 'peers'

- name: Record that all challenges are removed
  zlinux.crypto.issuance:
    phase: close
    leftovers: "{{ __zlinux_order.leftovers }}"
