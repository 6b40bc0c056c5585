---
zlinux_apache_sites:
  www:
    port: 443
    certificate: www
    expect: hardware
zlinux_report_note: >-
  These hosts are emulated and their cards simulated. Nothing here ran on IBM Z, and the emulator's CPACF has no AES.
