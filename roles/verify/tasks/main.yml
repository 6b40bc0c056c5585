---
- name: Probe the endpoints
  zlinux.crypto.tls_probe:
    endpoints: "{{ lookup('zlinux.crypto.resolved', 'endpoints') }}"
    handshakes: "{{ zlinux_verify_handshakes }}"
    seconds: "{{ zlinux_verify_seconds }}"
  register: __zlinux_probe

# After the probe, whose handshakes can raise a token's failure flags.
- name: Gather the crypto facts
  zlinux.crypto.crypto_facts:
  register: __zlinux_facts

- name: Judge the host and save its result
  zlinux.crypto.host_result:
    dest: "{{ zlinux_report_dir }}"
    facts: "{{ __zlinux_facts.ansible_facts.zlinux_crypto }}"
    endpoints: "{{ __zlinux_probe.endpoints }}"
    expiry_days: "{{ zlinux_verify_expiry_days }}"
    fail_on_error: "{{ zlinux_verify_fail_on_error }}"
  register: zlinux_result
