---
argument_specs:
  main:
    short_description: Measure TLS in software, on CPACF, on the cards and through a token
    description:
      - Runs the workloads on temporary servers, keys and tokens, or against a live endpoint, and saves the host's
        result on the controller. It installs nothing, does not log in to the host's tokens, and leaves nothing running.
      - It sets C(zlinux_result), with the host's C(status), C(findings) and C(benchmark).
    options:
      zlinux_benchmark_profile:
        description:
          - The preset for the benchmark variables that are null. V(quick) takes minutes, and V(papers) up to an hour.
        type: str
        choices: [quick, papers]
        default: quick
      zlinux_benchmark_workloads:
        description:
          - The series to run, from V(full), V(resumed), V(payloads), V(suites), V(keys), V(client_auth), V(jsse) and
            V(live). By default all except V(live), or only V(live) if O(zlinux_benchmark_endpoint) is set.
          - V(client_auth) runs without and with a client certificate. V(jsse) runs uncached, cached and with a client
            certificate.
        type: list
        elements: str
      zlinux_benchmark_setups:
        description: The set-ups to compare. One that the host does not support is shown as not available.
        type: list
        elements: str
        choices: [software, cpacf, cards, token]
        default: [software, cpacf, cards, token]
      zlinux_benchmark_keys:
        description: The keys of the series V(keys). The other series use the first.
        type: list
        elements: str
        choices: [rsa-2048, rsa-3072, rsa-4096, ec-p256, ec-p384, ec-p521]
        default: [rsa-2048, rsa-4096, ec-p256]
      zlinux_benchmark_protocol:
        description: The protocol of every series on temporary servers except V(suites). The cipher is AES-128-GCM.
        type: str
        choices: [TLSv1.3, TLSv1.2]
        default: TLSv1.3
      zlinux_benchmark_threads:
        description: The threads on each side of the JSSE echo workload, from 1 to 64.
        type: int
        default: 20
      zlinux_benchmark_connections:
        description:
          - The numbers of parallel connections, from 1 to 64. Series that vary something else use the largest.
          - They are the steps of the series V(full) and V(resumed). The profile V(quick) has 1, 8 and 32, and V(papers)
            adds 2, 4 and 16.
        type: list
        elements: int
      zlinux_benchmark_payloads:
        description:
          - The sizes of the series V(payloads), such as V(40) or V(20 KB). V(suites) uses the largest.
          - The profile V(quick) has 40 bytes, 20 KB and 1 MB, and V(papers) adds 250 KB and 500 KB. A KB is 1,024
            bytes.
        type: list
        elements: raw
      zlinux_benchmark_packets:
        description:
          - The packet sizes of the JSSE echo workload. Its cached and authenticated runs use the first.
          - The profile V(quick) has 2 KB, and V(papers) adds 1 byte, 32 KB and 256 KB.
        type: list
        elements: raw
      zlinux_benchmark_suites:
        description:
          - The cipher suites of the series V(suites), in any naming.
          - The profile V(quick) has AES-128-GCM and ChaCha20. V(papers) adds AES-256-GCM, and RSA key transport with
            AES-CBC, 3DES and RC4.
        type: list
        elements: str
      zlinux_benchmark_seconds:
        description:
          - The minimum length of one run in seconds, from 1 to 300.
          - The profile V(quick) has 1, and V(papers) has 5.
        type: int
      zlinux_benchmark_warm_up:
        description:
          - Seconds of unmeasured load before each run on a JVM.
          - The profile V(quick) has 2, and V(papers) has 15.
        type: int
      zlinux_benchmark_repeats:
        description:
          - Runs of each workload in each set-up, from 1 to 20.
          - The profile V(quick) has 2, and V(papers) has 3.
        type: int
      zlinux_benchmark_time_limit:
        description:
          - Seconds after which the benchmark of one host stops and reports what it has.
          - The profile V(quick) has 600, and V(papers) has 3600.
        type: int
      zlinux_benchmark_token_type:
        description:
          - The type of the temporary token. V(auto) takes the first of V(ica), V(soft) and V(softhsm) that the host
            supports.
        type: str
        choices: [auto, ica, soft, softhsm]
        default: auto
      zlinux_benchmark_interface:
        description:
          - How OpenSSL accesses the token. V(auto) uses the engine if it is installed, and otherwise the provider.
        type: str
        choices: [auto, engine, provider]
        default: auto
      zlinux_benchmark_java_home:
        description: The Java runtime of the JSSE echo workload. By default the one on the PATH.
        type: str
      zlinux_benchmark_endpoint:
        description: The name of a site, server or entry of C(zlinux_endpoints) to put under load.
        type: str
      zlinux_benchmark_driver:
        description: A second host of the inventory that generates the load.
        type: str
      zlinux_benchmark_address:
        description: The address at which the driver reaches the measured host. By default its C(ansible_host) or name.
        type: str
      zlinux_benchmark_port:
        description:
          - The port that the driver connects to. The temporary servers use the following ports, one for each
            connection.
        type: int
        default: 24430
      zlinux_benchmark_fail_on_error:
        description: Whether the role fails on a finding of severity V(error).
        type: bool
        default: true
      zlinux_report_dir:
        description: The report's folder on the controller. The benchmark writes in its subfolder C(benchmark).
        type: path
        default: zlinux-report
