---
minor_changes:
  - Every reload or restart of a running server compares what clients see of each of its TLS listeners and names,
    before and after. A difference that the inventory did not ask for restores the host. The others are in
    ``client_changes``.
  - A run says so when its reload or restart will activate an edit of the owner's that had not been loaded.
bugfixes:
  - rotate_pin, unlock_pin, renew_certificate, restore_token, rollback and site no longer stop or reload a server that
    would not start again, because its configuration is not valid, a key does not match its certificate, or a password
    must be typed.
  - A site is no longer given back, or rolled back, to a certificate that has expired since.
  - apache, nginx - a key snippet that is also included outside the TLS virtual hosts is no longer edited.
  - renew_certificate - a new key no longer stops a server whose configuration names the certificate's own file.
  - Units that systemd stops along with a server, through ``Requires=``, ``BindsTo=`` or ``PartOf=``, are started again
    after its restart.
  - A server that was running but disabled is no longer enabled.
  - nginx - with a token, ``systemctl start`` waits until nginx has opened its ports, and fails if it cannot.
  - rollback - a file of the collection's that ``site`` has repaired no longer keeps its service from going back.
  - A restart no longer waits for the clients of another program that holds a declared port.
