---
argument_specs:
  main:
    short_description: Watch cards, tokens and endpoints between runs
    version_added: 1.1.0
    description:
      - Installs the command C(zlinux-crypto), and a timer that writes metrics for node_exporter's textfile collector.
      - It watches the endpoints, tokens and certificates that the role C(verify) examines.
    options:
      zlinux_monitor:
        description: V(true) makes C(site) run this role. V(false) removes what the role installed.
        type: bool
        default: true
      zlinux_monitor_interval:
        description: Seconds between two runs of the timer, at least 60.
        type: int
        default: 300
      zlinux_monitor_textfile_dir:
        description:
          - The folder of node_exporter's textfile collector. By default the one in use, or the first of the usual
            folders that exists.
          - Those are C(/var/lib/prometheus/node-exporter), C(/var/lib/node_exporter/textfile_collector) and
            C(/var/lib/node_exporter). If none exists, it is the first.
        type: path
