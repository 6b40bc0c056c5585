---
minor_changes:
  - >-
    retirement - a removed key file can be brought back for ``zlinux_key_file_days``, by default 30, with the playbook
    ``restore_key_file`` or with ``rollback``. The finding ``key-file-kept`` and the key inventory show its copy until
    ``site`` erases it, after that time or for ``zlinux_erase_key_files``. A file that was brought back is removed again
    only for ``zlinux_remove_key_files_again``.
bugfixes:
  - >-
    retirement - a key file stays while a link, a relative path, a stopped service, a running process or a Liberty key
    store leads to it. The same search protects the certificates and tokens that have ``state=absent``.
  - >-
    retirement - a key file stays if it holds a second key, or PKCS#12 entries that the token lacks. DH parameters stay
    in a PEM file whose key is removed.
  - retirement - a certificate's files are removed only with ``destroy_keys``, and wait for the erasure of their token.
