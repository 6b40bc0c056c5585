---
- name: Plan the workloads
  zlinux.crypto.benchmark:
    phase: plan
  register: __zlinux_benchmark

- name: Start the driver
  zlinux.crypto.benchmark:
    phase: driver
    plan: "{{ __zlinux_benchmark.plan }}"
  delegate_to: "{{ __zlinux_benchmark.plan.driver or inventory_hostname }}"
  when: __zlinux_benchmark.plan.driver is truthy
  register: __zlinux_benchmark_driver

- name: Run the benchmark, and save the host's result
  zlinux.crypto.benchmark:
    phase: measure
    plan: "{{ __zlinux_benchmark.plan }}"
    driver: "{{ __zlinux_benchmark_driver.driver | default(omit) }}"
  register: zlinux_result
