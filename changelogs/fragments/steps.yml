---
major_changes:
  - A service role can live in another collection or a ``roles`` folder. List it in ``zlinux_roles``, and every
    playbook configures, verifies, renews, rotates and rolls it back.
minor_changes:
  - The playbooks send the steps of all roles in as few calls as their answers allow, changes and verification
    included. Runs that change something are quicker. A run that changes nothing is slower, because a host no longer
    keeps the previous run's calls.
  - The output of ``site`` has a line for each role that changed something.
  - The modules work under Mitogen.
  - "``tls_service``, ``lease``, ``benchmark_info`` and ``certificate_confirmation`` are public modules."
breaking_changes:
  - The columns ``refuted``, ``groups``, ``hybrid`` and ``held_back_by`` of ``report.csv`` stand beside the endpoint's
    other columns. Read the columns by their headings.
  - "``site`` runs a role's declared steps and not its task file. Move tasks that you added to a copy of a role into a
    play or a hook."
deprecated_features:
  - The consents ``reboot`` and ``change_mpm`` permit nothing. Remove them from ``zlinux_allow``.
removed_features:
  - The internal modules ``survey``, ``survey_steps``, ``packages``, ``host_result``, ``managed_info``,
    ``serving_info``, ``retirement``, ``benchmark_plan``, ``benchmark_driver`` and ``benchmark_result``. Use the roles.
  - The internal option ``by_life`` and the return value ``role_sequence`` of ``certificate_renewal``. Leave
    ``within_days`` out, and read ``roles``.
security_fixes:
  - With ansible-core 2.22, Ansible's masking showed where a PIN such as ``2048`` occurred in the output, which gave it
    away.
