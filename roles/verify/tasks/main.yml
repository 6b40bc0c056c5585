---
- name: Probe the endpoints, check the host and save its result
  zlinux.crypto.verification:
    endpoints: "{{ lookup('zlinux.crypto.resolved', 'endpoints') }}"
    handshakes: "{{ zlinux_verify_handshakes }}"
    seconds: "{{ zlinux_verify_seconds }}"
    result:
      dest: "{{ zlinux_report_dir }}"
      expiry_days: "{{ zlinux_verify_expiry_days | default(none) }}"
      fail_on_error: "{{ zlinux_verify_fail_on_error }}"
  register: zlinux_result
