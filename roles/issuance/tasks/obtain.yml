---
- name: Create the signing requests and open the orders
  zlinux.crypto.issuance:
    step: order
    renewal: "{{ __zlinux_renewing == 'renewals' }}"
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
        step: collect
        order: {requests: "{{ __zlinux_order.requests }}", first: "{{ __zlinux_order.first }}"}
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
