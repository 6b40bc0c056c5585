---
- name: Plan the workloads
  zlinux.crypto.benchmark_plan:
  register: __zlinux_benchmark

- name: Start the driver
  zlinux.crypto.benchmark_driver:
    plan: "{{ __zlinux_benchmark.plan }}"
  delegate_to: "{{ __zlinux_benchmark.plan.driver or inventory_hostname }}"
  when: __zlinux_benchmark.plan.driver is truthy
  register: __zlinux_benchmark_driver

- name: Run the benchmark
  zlinux.crypto.benchmark:
    plan: "{{ __zlinux_benchmark.plan }}"
    driver: "{{ __zlinux_benchmark_driver.driver | default(omit) }}"
  register: __zlinux_benchmark_runs

- name: Calculate and save the host's result
  zlinux.crypto.benchmark_result:
    dest: "{{ zlinux_report_dir }}"
    plan: "{{ __zlinux_benchmark.plan }}"
    measured: "{{ __zlinux_benchmark_runs.measured }}"
    fail_on_error: "{{ zlinux_benchmark_fail_on_error }}"
  register: zlinux_result
