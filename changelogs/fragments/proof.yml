---
minor_changes:
  - tls_probe, verify - proof works on a busy server, stops as soon as it knows, and has an error rate of one in a
    million. ``zlinux_verify_seconds`` bounds it.
  - tls_probe, verify - endpoints list under ``refuted`` the places that the evidence rules out. An expectation is an
    error only if it is refuted, and otherwise a warning that undoes nothing.
  - verify - a site that signs with a copy of its token's key is the error ``token-bypassed``.
  - verify - sites that share a process and a token share their handshakes, and a host takes one remote call.
  - report - a chart shows the evidence for each verdict.
bugfixes:
  - tls_probe - a proxy in front of a token, a neighbour on the card, or a key exchange on the card no longer earns a
    verdict.
  - tls_probe - EC keys in CCA and EP11 tokens can be ``hardware``, and reading the counters no longer moves the cards'.
  - tls_probe - OpenSSL's own blinding on the card no longer leaves a key file ``unproven``.
  - icastats_info, crypto_facts, tls_probe - users are no longer missing with libica 3 and 4.0.3 to 4.2.0.
  - verify - ``expect`` of ``token`` is met by an ICA token that signs in software, which is the warning
    ``signing-in-software``.
