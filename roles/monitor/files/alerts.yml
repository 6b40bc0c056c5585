---
# Prometheus alert rules for the metrics of the role zlinux.crypto.monitor.
# Only one rule has a `for`, because the metrics are minutes old and the probe has already retried.
groups:
  - name: zlinux-crypto
    rules:
      - alert: ZlinuxCardOffline
        expr: zlinux_crypto_card_online == 0 unless zlinux_crypto_card_kept_offline == 1
        labels: {severity: warning}
        annotations:
          summary: "Card {{ $labels.card }} of {{ $labels.instance }} is offline or unusable"
          description: "RSA now runs on the other cards or on the CPUs. Run lszcrypt -V."
      - alert: ZlinuxQueueOffline
        expr: |
          zlinux_crypto_queue_online == 0 unless zlinux_crypto_queue_kept_offline == 1
          unless on (instance, card) zlinux_crypto_card_online == 0
        labels: {severity: warning}
        annotations:
          summary: "Queue {{ $labels.queue }} of {{ $labels.instance }} is offline or unusable"
          description: "Its card is online. Run lszcrypt -V."
      - alert: ZlinuxCardGone
        expr: |
          (max_over_time(zlinux_crypto_card_online[1d]) == 1 unless zlinux_crypto_card_kept_offline)
          and on (instance) zlinux_crypto_monitor_last_run_timestamp_seconds
          unless on (instance) zlinux_crypto_finding{id="facts-incomplete", subject="hardware"}
        labels: {severity: warning}
        annotations:
          summary: "Card {{ $labels.card }} has disappeared from {{ $labels.instance }}"
          description: "It was online within the last day. Check its assignment at the HMC, in z/VM or on the KVM host."
      - alert: ZlinuxSigningInSoftware
        expr: increase(zlinux_crypto_libica_operations_total{function=~"RSA-CRT|ECDSA-SIGN", place="software"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "libica on {{ $labels.instance }} runs {{ $labels.function }} on the CPUs"
          description: "Run zlinux-crypto check for the cause."
      - alert: ZlinuxServiceLeftCards
        expr: zlinux_crypto_finding{id="service-left-cards"} == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.subject }} on {{ $labels.instance }} has not gone back to the cards after an outage"
          description: "Run zlinux.crypto.site, which reloads or restarts it."
      - alert: ZlinuxTokenNotReady
        expr: zlinux_crypto_token_ready == 0
        labels: {severity: critical}
        annotations:
          summary: "The token {{ $labels.name }} of {{ $labels.instance }} is gone or locked"
          description: "Its services fail at their next start. Run zlinux-crypto check for the cause."
      - alert: ZlinuxTokenUnreadable
        expr: zlinux_crypto_finding{id="token-unreadable", severity="error"} == 1
        for: 10m  # ZlinuxErrorFound fires at once
        labels: {severity: critical}
        annotations:
          summary: "The tokens of {{ $labels.instance }} cannot be read"
          description: "Their services may fail at their next start. Check pkcsslotd, and run zlinux-crypto check."
      - alert: ZlinuxFailedLogin
        expr: zlinux_crypto_token_pin_flag{flag="count_low"} == 1
        labels: {severity: warning}
        annotations:
          summary: "A login to the token {{ $labels.token }} of {{ $labels.instance }} has failed"
          description: "Find the process that uses a wrong {{ $labels.pin }} PIN. Three failures lock it."
      - alert: ZlinuxPinLockedOrFinalTry
        expr: zlinux_crypto_token_pin_flag{flag=~"final_try|locked"} == 1
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.pin }} PIN of {{ $labels.token }} on {{ $labels.instance }} is {{ $labels.flag }}"
          description: "Stop the process that uses the wrong PIN. To unlock a user PIN, run zlinux.crypto.unlock_pin."
      - alert: ZlinuxMasterKeyMissing
        expr: zlinux_crypto_master_key_valid == 0
        labels: {severity: critical}
        annotations:
          summary: "Queue {{ $labels.queue }} of {{ $labels.instance }} has no valid {{ $labels.key }} master key"
          description: "Ask the security officer to load the master key."
      - alert: ZlinuxMasterKeysDisagree
        expr: zlinux_crypto_master_keys_agree == 0
        labels: {severity: critical}
        annotations:
          summary: "The master keys of slot {{ $labels.slot }} on {{ $labels.instance }} differ or have changed"
          description: "Run zlinux-crypto check for the patterns."
      - alert: ZlinuxMasterKeyNotShared
        expr: count by (group, key) (count by (group, key, pattern) (zlinux_crypto_master_key_info{group!=""})) > 1
        labels: {severity: critical}
        annotations:
          summary: "The hosts of {{ $labels.group }} have different {{ $labels.key }} master keys"
          description: "A token backup from one of these hosts cannot be restored on another."
      - alert: ZlinuxCertificateExpiring
        expr: |
          zlinux_crypto_certificate_not_after_timestamp_seconds - time() < clamp_max(
            (zlinux_crypto_certificate_not_after_timestamp_seconds
              - zlinux_crypto_certificate_not_before_timestamp_seconds) / 4, 21 * 86400)
        labels: {severity: warning}
        annotations:
          summary: >-
            The certificate of {{ or $labels.endpoint $labels.certificate }} on {{ $labels.instance }} expires
            soon
          description: "Its renewal is overdue. Run zlinux.crypto.renew_certificate."
      - alert: ZlinuxCertificateExpired
        expr: zlinux_crypto_certificate_not_after_timestamp_seconds < time()
        labels: {severity: critical}
        annotations:
          summary: >-
            The certificate of {{ or $labels.endpoint $labels.certificate }} on {{ $labels.instance }} has
            expired
          description: "Run zlinux.crypto.renew_certificate."
      - alert: ZlinuxEndpointDown
        expr: zlinux_crypto_endpoint_verdict{verdict="down"} == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.endpoint }} on {{ $labels.instance }} completes no handshake"
          description: "Run zlinux-crypto check for the error."
      - alert: ZlinuxEndpointBelowExpectation
        expr: zlinux_crypto_endpoint_below_expectation == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.endpoint }} on {{ $labels.instance }} does not reach the verdict {{ $labels.expect }}"
          description: "The counters show that it signs elsewhere. Run zlinux-crypto check for the cause."
      - alert: ZlinuxKeyLeftToken
        expr: zlinux_crypto_endpoint_key_in_token == 0 and max_over_time(zlinux_crypto_endpoint_key_in_token[1d]) == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.endpoint }} on {{ $labels.instance }} no longer signs in a token"
          description: "It did within the last day. See whether it was moved to a key file."
      - alert: ZlinuxErrorFound
        expr: zlinux_crypto_findings{severity="error"} > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has a finding of severity error"
          description: "Run zlinux-crypto check."
      - alert: ZlinuxPartUnreadable
        expr: |
          zlinux_crypto_finding{id=~"facts-incomplete|master-key-unknown"} == 1
          or (zlinux_crypto_card_kept_offline == 0 unless zlinux_crypto_card_online)
        labels: {severity: warning}
        annotations:
          summary: "The monitor cannot read {{ or $labels.subject $labels.card }} on {{ $labels.instance }}"
          description: "That part has no metrics, so its alerts cannot fire. Run zlinux-crypto check."
      - alert: ZlinuxMonitorStale
        expr: |
          time() - zlinux_crypto_monitor_last_run_timestamp_seconds > 3 * zlinux_crypto_monitor_interval_seconds + 900
        labels: {severity: warning}
        annotations:
          summary: "The crypto metrics of {{ $labels.instance }} are stale"
          description: "See journalctl -u zlinux-crypto-monitor."
      - alert: ZlinuxMonitorGone
        expr: |
          (max_over_time(zlinux_crypto_monitor_interval_seconds[1d]) unless zlinux_crypto_monitor_interval_seconds)
          and on (instance) up == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} no longer serves its crypto metrics"
          description: "It did within the last day. See node_textfile_scrape_error, and the collector's folder."
      - alert: ZlinuxMonitorCostly
        expr: zlinux_crypto_monitor_cpu_seconds / zlinux_crypto_monitor_interval_seconds > 0.01
        labels: {severity: info}
        annotations:
          summary: "The monitor of {{ $labels.instance }} takes over 1% of a core"
          description: "Raise zlinux_monitor_interval."
