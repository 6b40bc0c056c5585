---
zlinux_benchmark_profile: quick
zlinux_benchmark_workloads: null
zlinux_benchmark_setups: [software, cpacf, cards, token]
zlinux_benchmark_keys: [rsa-2048, rsa-4096, ec-p256]
zlinux_benchmark_protocol: TLSv1.3
zlinux_benchmark_threads: 20

# Null uses the value from zlinux_benchmark_profile.
zlinux_benchmark_connections: null
zlinux_benchmark_payloads: null
zlinux_benchmark_packets: null
zlinux_benchmark_suites: null
zlinux_benchmark_seconds: null
zlinux_benchmark_warm_up: null
zlinux_benchmark_repeats: null
zlinux_benchmark_time_limit: null

zlinux_benchmark_token_type: auto
zlinux_benchmark_interface: auto
zlinux_benchmark_java_home: null
zlinux_benchmark_endpoint: null
zlinux_benchmark_driver: null
zlinux_benchmark_address: null
zlinux_benchmark_port: 24430
zlinux_benchmark_fail_on_error: true
zlinux_report_dir: zlinux-report
