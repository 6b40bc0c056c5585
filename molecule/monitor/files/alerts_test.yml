---
# For promtool test rules. Each case lists every alert that fires, and how often.
rule_files: [alerts.yml]
tests:
  - name: A card that is offline, and one that is meant to be
    input_series:
      - {series: 'zlinux_crypto_card_online{instance="a", card="00"}', values: "0x2"}
      - {series: 'zlinux_crypto_card_kept_offline{instance="a", card="00"}', values: "0x2"}
      - {series: 'zlinux_crypto_card_online{instance="a", card="01"}', values: "0x2"}
      - {series: 'zlinux_crypto_card_kept_offline{instance="a", card="01"}', values: "1x2"}
      - {series: 'zlinux_crypto_queue_online{instance="a", card="00", queue="00.0005"}', values: "0x2"}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS)
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="ZlinuxCardOffline"}', value: 1}
  - name: A queue of a card that is online
    input_series:
      - {series: 'zlinux_crypto_card_online{instance="a", card="00"}', values: "1x2"}
      - {series: 'zlinux_crypto_queue_online{instance="a", card="00", queue="00.0005"}', values: "0x2"}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS)
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="ZlinuxQueueOffline"}', value: 1}
  - name: A card that has left
    input_series:
      - {series: 'zlinux_crypto_card_online{instance="a", card="00"}', values: "1 stale"}
      - {series: 'zlinux_crypto_card_online{instance="a", card="01"}', values: "1x2"}
      - {series: 'zlinux_crypto_card_kept_offline{instance="a", card="01"}', values: "0x2"}
      - {series: 'zlinux_crypto_monitor_last_run_timestamp_seconds{instance="a"}', values: "0x2"}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS)
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="ZlinuxCardGone"}', value: 1}
  - name: Cards that cannot be listed, and a card whose status cannot be read
    input_series:
      - {series: 'zlinux_crypto_card_online{instance="a", card="00"}', values: "1 stale"}
      - {series: 'zlinux_crypto_finding{instance="a", id="facts-incomplete", subject="hardware"}', values: "_ 1 1"}
      - {series: 'zlinux_crypto_monitor_last_run_timestamp_seconds{instance="a"}', values: "0x2"}
      - {series: 'zlinux_crypto_card_online{instance="b", card="00"}', values: "1 stale"}
      - {series: 'zlinux_crypto_card_kept_offline{instance="b", card="00"}', values: "0x2"}
      - {series: 'zlinux_crypto_monitor_last_run_timestamp_seconds{instance="b"}', values: "0x2"}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS)
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="ZlinuxPartUnreadable"}', value: 2}
  - name: Tokens that stay unreadable, and tokens that were so for one reading
    input_series:
      - {series: 'zlinux_crypto_finding{instance="a", id="token-unreadable", severity="error"}', values: "1x12"}
      - {series: 'zlinux_crypto_finding{instance="b", id="token-unreadable", severity="error"}', values: "_x7 1x5"}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 12m
        exp_samples:
          - {labels: '{alertname="ZlinuxTokenUnreadable"}', value: 1}
  - name: Signatures in software, and hashes, which may run there
    input_series:
      - series: 'zlinux_crypto_libica_operations_total{instance="a", function="RSA-CRT", place="software"}'
        values: "0+5x2"
      - series: 'zlinux_crypto_libica_operations_total{instance="a", function="SHA-1", place="software"}'
        values: "0+5x2"
      - series: 'zlinux_crypto_libica_operations_total{instance="a", function="ECDSA-SIGN", place="software"}'
        values: "7x2"
    promql_expr_test:
      - expr: count by (alertname) (ALERTS)
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="ZlinuxSigningInSoftware"}', value: 1}
  - name: A service that an outage has left on the CPUs
    input_series:
      - {series: 'zlinux_crypto_finding{instance="a", id="service-left-cards", subject="httpd.service"}', values: "1x2"}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS)
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="ZlinuxServiceLeftCards"}', value: 1}
  - name: A failed login, a locked PIN and a missing token
    input_series:
      - {series: 'zlinux_crypto_token_pin_flag{instance="a", token="one", flag="count_low"}', values: "1x2"}
      - {series: 'zlinux_crypto_token_pin_flag{instance="a", token="two", flag="locked"}', values: "1x2"}
      - {series: 'zlinux_crypto_token_pin_flag{instance="a", token="one", flag="final_try"}', values: "0x2"}
      - {series: 'zlinux_crypto_token_ready{instance="a", name="two"}', values: "0x2"}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS)
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="ZlinuxFailedLogin"}', value: 1}
          - {labels: '{alertname="ZlinuxPinLockedOrFinalTry"}', value: 1}
          - {labels: '{alertname="ZlinuxTokenNotReady"}', value: 1}
  - name: Master keys, of which those without a group are not compared
    input_series:
      - {series: 'zlinux_crypto_master_key_valid{instance="a", key="apka"}', values: "0x2"}
      - {series: 'zlinux_crypto_master_keys_agree{instance="a"}', values: "0x2"}
      - {series: 'zlinux_crypto_master_key_info{instance="a", group="g", key="aes", pattern="1"}', values: "1x2"}
      - {series: 'zlinux_crypto_master_key_info{instance="a", group="g", key="aes", pattern="2"}', values: "1x2"}
      - {series: 'zlinux_crypto_master_key_info{instance="a", key="wk", pattern="1"}', values: "1x2"}
      - {series: 'zlinux_crypto_master_key_info{instance="a", key="wk", pattern="2"}', values: "1x2"}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS)
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="ZlinuxMasterKeyMissing"}', value: 1}
          - {labels: '{alertname="ZlinuxMasterKeysDisagree"}', value: 1}
          - {labels: '{alertname="ZlinuxMasterKeyNotShared"}', value: 1}
  - name: With 20 days left of 365, with 5 of 6, and expired
    input_series:
      - series: 'zlinux_crypto_certificate_not_before_timestamp_seconds{instance="a", endpoint="year"}'
        values: "-29808000x2"
      - series: 'zlinux_crypto_certificate_not_after_timestamp_seconds{instance="a", endpoint="year"}'
        values: "1728000x2"
      - series: 'zlinux_crypto_certificate_not_before_timestamp_seconds{instance="a", endpoint="week"}'
        values: "-86400x2"
      - series: 'zlinux_crypto_certificate_not_after_timestamp_seconds{instance="a", endpoint="week"}'
        values: "432000x2"
      - series: 'zlinux_crypto_certificate_not_before_timestamp_seconds{instance="a", endpoint="past"}'
        values: "-777600x2"
      - series: 'zlinux_crypto_certificate_not_after_timestamp_seconds{instance="a", endpoint="past"}'
        values: "-86400x2"
    promql_expr_test:
      - expr: count by (alertname) (ALERTS)
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="ZlinuxCertificateExpiring"}', value: 2}
          - {labels: '{alertname="ZlinuxCertificateExpired"}', value: 1}
  - name: Endpoints, of which one always had a key file
    input_series:
      - {series: 'zlinux_crypto_endpoint_verdict{instance="a", endpoint="one", verdict="down"}', values: "1x2"}
      - {series: 'zlinux_crypto_endpoint_below_expectation{instance="a", endpoint="two"}', values: "1x2"}
      - {series: 'zlinux_crypto_endpoint_key_in_token{instance="a", endpoint="two"}', values: "1 0 0"}
      - {series: 'zlinux_crypto_endpoint_key_in_token{instance="a", endpoint="file"}', values: "0x2"}
      - {series: 'zlinux_crypto_findings{instance="a", severity="error"}', values: "2x2"}
      - {series: 'zlinux_crypto_findings{instance="a", severity="warning"}', values: "2x2"}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS)
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="ZlinuxEndpointDown"}', value: 1}
          - {labels: '{alertname="ZlinuxEndpointBelowExpectation"}', value: 1}
          - {labels: '{alertname="ZlinuxKeyLeftToken"}', value: 1}
          - {labels: '{alertname="ZlinuxErrorFound"}', value: 1}
  - name: A monitor that is stale and costly
    input_series:
      - {series: 'zlinux_crypto_monitor_last_run_timestamp_seconds{instance="a"}', values: "-1800x2"}
      - {series: 'zlinux_crypto_monitor_interval_seconds{instance="a"}', values: "300x2"}
      - {series: 'zlinux_crypto_monitor_cpu_seconds{instance="a"}', values: "4x2"}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS)
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="ZlinuxMonitorStale"}', value: 1}
          - {labels: '{alertname="ZlinuxMonitorCostly"}', value: 1}
  - name: A monitor that is gone from a host that answers
    input_series:
      - {series: 'zlinux_crypto_monitor_interval_seconds{instance="a"}', values: "300 stale"}
      - {series: 'up{instance="a"}', values: "1x2"}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS)
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="ZlinuxMonitorGone"}', value: 1}
