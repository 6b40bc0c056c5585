---
- name: Renew the certificates that are due
  zlinux.crypto.certificate_renewal:
    certificates: "{{ lookup('zlinux.crypto.resolved', __zlinux_renewing) }}"
    within_days: "{{ omit if zlinux_renew_within_days | default(none) is none else zlinux_renew_within_days }}"
    new_key: "{{ zlinux_renew_new_key | default(omit, true) }}"
    request_dir: "{{ zlinux_request_dir | default('zlinux-requests') }}"
  register: __zlinux_renewal

- name: Rebuild the key stores of the services that have their own
  ansible.builtin.include_role:
    name: zlinux.crypto.{{ __zlinux_rebuilt | split(' > ') | last }}
  loop: "{{ __zlinux_renewal.role_sequence }}"
  loop_control:
    loop_var: __zlinux_rebuilt
    label: "{{ __zlinux_rebuilt | split(' > ') | last }}"

- name: Check that each endpoint serves the renewed certificate
  zlinux.crypto.certificate_confirmation:
    certificates: "{{ lookup('zlinux.crypto.resolved', __zlinux_renewing) }}"
    endpoints: "{{ lookup('zlinux.crypto.resolved', 'other_endpoints') }}"
    destroy_old_key: "{{ zlinux_renew_destroy_old_key | default(omit, true) }}"
