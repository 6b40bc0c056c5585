# SPDX-License-Identifier: GPL-3.0-or-later
"""The texts of the findings about endpoints, tokens and runs."""

from .kind import Kind

TOPIC = "Endpoints, tokens and runs"
ADOPT = (
    "Run zlinux.crypto.discover, and then zlinux.crypto.site with the variables that it proposes. For a server that "
    "it cannot adopt, declare a certificate with a `token`, and configure the server for that key's PKCS#11 URI."
)
RENEW = (
    "Run zlinux.crypto.renew_certificate. If it makes a request, send that to your CA, name the answer in "
    "`certificate`, and run it again."
)
KINDS = {
    "host-unreachable": Kind(
        "error",
        "The host could not be reached",
        why="Nothing is known about its TLS.",
        fix="Check its address, SSH access and become settings, then run again with --limit.",
    ),
    "run-failed": Kind(
        "error",
        "The run stopped on this host",
        why="The host may differ from the inventory, and it was not verified.",
        fix="Fix the cause in the message and run again. The next run resumes from this state.",
    ),
    "result-missing": Kind(
        "error",
        "No job has reported on this host",
        why="Nothing is known about it. Its job slice may have ended before it wrote a result.",
        fix="Run that slice again, or add its folder to zlinux_report_sources.",
    ),
    "nothing-to-probe": Kind(
        "warning",
        "No endpoint is declared",
        why="Without an endpoint nothing shows where TLS work runs.",
        fix=(
            "Run zlinux.crypto.discover, which proposes the variables for whatever serves TLS on the host. If it finds "
            "nothing, start the server, or declare a site or an entry in zlinux_endpoints."
        ),
    ),
    "key-file-remains": Kind(
        "warning",
        "An imported key is still in its file",
        why="Whoever can read that file or a backup of it has the key, whatever the token protects.",
        fix=(
            "First give everything else that uses the file a key of its own, such as a mail server, or Java's "
            "outbound connections. Then set `remove_key_file: true` on the certificate, beside an `import_key` that "
            "names the file and `remote_src: true`. zlinux.crypto.site leaves the "
            "file while it finds a user, or anything in it that the token lacks. In case it misses one, "
            "zlinux.crypto.restore_key_file can bring the file back for zlinux_key_file_days, by default 30. "
            "A key database is never removed: delete it by hand once nothing needs any of its keys."
        ),
    ),
    "key-file-kept": Kind(
        "warning",
        "A copy of a removed key file is kept",
        why="It lets you bring the file back. Until it is erased, root and backups of the host have the key in a file.",
        fix=(
            "Restart whatever may have used the file. If something misses it, run zlinux.crypto.restore_key_file with "
            "`-e zlinux_restore_key_files=NAME`, where NAME is the certificate. Otherwise zlinux.crypto.site erases "
            "the copy after that time if `remove_key_file` is still set, or at once with "
            "`-e zlinux_erase_key_files=NAME`."
        ),
    ),
    "no-longer-declared": Kind(
        "warning",
        "Something that the collection set up is no longer declared",
        why="It stays on the host, and nothing checks, renews or removes it.",
        fix=(
            "Declare it again. To remove it, declare it with `state: absent`, or set the variable of its sites to"
            " an empty dictionary. A Java server gets its own key back only through zlinux.crypto.rollback."
        ),
    ),
    "endpoint-down": Kind(
        "error",
        "The endpoint completes no handshake",
        why="Clients cannot connect.",
        fix=(
            "Read the service's log and `systemctl status`. Running zlinux.crypto.site starts a service that it "
            "manages."
        ),
        fix_if_unmanaged="Read the server's log and `systemctl status`, or correct the endpoint's `host` and `port`.",
    ),
    "handshakes-failing": Kind(
        "error",
        "Some handshakes fail",
        why="Clients see errors, most of all just after a reload.",
        fix=(
            "Raise the server's TLS log level. Look for workers outside the token's group, or the PKCS#11 "
            "provider under a threaded MPM without `pkcs11-module-cache-keys = false`."
        ),
    ),
    "wrong-certificate": Kind(
        "error",
        "The endpoint does not serve the installed certificate",
        why="The verdict then concerns another key, and clients may get an outdated certificate, or another site's.",
        fix=(
            "Run zlinux.crypto.site, and provide what any pending change waits for. If the finding stays, restart the "
            "service, and then look for another virtual host with this name and port."
        ),
        fix_if_unmanaged=(
            "Point the server at the certificate in /etc/zlinux-crypto/certificates and at its key, and reload or "
            "restart the server."
        ),
    ),
    "below-expectation": Kind(
        "error",
        "The work does not run where it is expected to",
        why="The private-key operation is the costly part of a handshake, and the inventory says where it has to run.",
        fix=(
            "In the report, find the step at which the endpoint's path differs from the expected one and fix it, "
            "or correct `expect`."
        ),
    ),
    "unproven": Kind(
        "info",
        "Nothing shows where the key operation runs",
        why="The counters prove no place of signing. The report lists those that they rule out.",
        fix=(
            "If other clients' traffic hid the probe, verify at a quieter time, or raise zlinux_verify_handshakes and "
            "zlinux_verify_seconds. If time ran out, raise both. If no counter sees it, more handshakes do not help. "
            "A key that was generated in a token can always be proved to be there."
        ),
    ),
    "token-bypassed": Kind(
        "error",
        "The server does not sign with the token",
        why="The inventory keeps this key in a token, and the server uses a copy of it from elsewhere.",
        fix=(
            "Run zlinux.crypto.site, which restores the collection's files. If it has just run, another part of the "
            "server's configuration names the copy, so remove that setting. Then destroy the copy."
        ),
        fix_if_unmanaged="Point the server at the key in the token, and reload it. Then find the copy and destroy it.",
    ),
    "signing-in-software": Kind(
        "warning",
        "The key operation runs on the CPUs",
        why="Every full handshake costs processor capacity that the crypto hardware would save.",
        fix="See the findings about cards. For RSA the service needs a card, and the ICA token or ibmca to reach it.",
    ),
    "probe-stopped": Kind(
        "warning",
        "The probe stopped to protect a PIN",
        why="A handshake can make a server log in, and three failed logins lock the token.",
        fix="Clear the token's failed logins, as the finding about its PIN describes, and verify again.",
    ),
    "certificate-expired": Kind(
        "error",
        "The certificate has expired",
        why="Clients refuse it.",
        fix=RENEW,
        fix_if_unmanaged="Replace the certificate that the server reads, and reload the server.",
    ),
    "certificate-expiring": Kind(
        "warning",
        "The certificate expires soon",
        why="Clients will refuse it from that day.",
        fix=RENEW,
        fix_if_unmanaged="Replace the certificate that the server reads, and reload the server.",
    ),
    "issuer-expiring": Kind(
        "warning",
        "An issuer expires soon, or before its certificate",
        why="Clients refuse the site from that day, however long its own certificate is valid.",
        fix=(
            "If the certificate comes from a file, name the CA's current intermediates in its `chain`, and run "
            "zlinux.crypto.site. Otherwise, or if the CA has none with the same key, run "
            "zlinux.crypto.renew_certificate with the certificate in zlinux_renew_names, and zlinux_renew_within_days "
            "above the days that it has left."
        ),
        fix_if_unmanaged="Give the server the CA's current intermediates, or a new certificate, and reload it.",
    ),
    "certificate-short-lived": Kind(
        "warning",
        "A daily run would miss the certificate's renewal",
        why="It is due for less than a day, so it can expire between two daily runs.",
        fix="Run zlinux.crypto.renew_certificate that often, or have the CA issue for at least three days.",
    ),
    "newer-certificate-not-served": Kind(
        "warning",
        "A newer certificate is in the imported files, and is not served",
        why="Another program renews those files. The site serves its own copy, which will expire.",
        fix="Run zlinux.crypto.renew_certificate, now and after each of that program's renewals.",
    ),
    "renewal-skipped": Kind(
        "warning",
        "A certificate in zlinux_renew_names was not renewed",
        why="It has the same certificate and key as before.",
        fix=(
            "To renew it now, set zlinux_renew_within_days above the days that it has left. "
            "For a stolen key, run zlinux.crypto.replace_key."
        ),
    ),
    "stolen-key-in-use": Kind(
        "warning",
        "A stolen key is still in use",
        why="Whoever has the key can pose as the site. It is an error once the certificate is revoked.",
        fix="Run zlinux.crypto.replace_key with this certificate, and provide what it waits for.",
    ),
    "stolen-key-served": Kind(
        "error",
        "A site that the collection does not manage serves a stolen key",
        why="Whoever has the key can pose as the site, and revoking its certificate would break the site.",
        fix=(
            "Give the site a new key and certificate, or adopt it with a certificate that has a new key. Then run "
            "zlinux.crypto.replace_key again."
        ),
    ),
    "key-not-replaced": Kind(
        "warning",
        "The key was replaced earlier, and not again",
        why="A second run finishes a replacement. It does not begin another.",
        fix="If the present key is stolen too, give its fingerprint in zlinux_replace_keys.",
    ),
    "certificate-not-revoked": Kind(
        "warning",
        "A stolen key's certificate is not revoked",
        why="Whoever has the key can pose as the site until it expires. It is an error if the ACME CA failed.",
        fix="Provide what it waits for and run zlinux.crypto.replace_key again, or give your CA these details.",
    ),
    "stolen-key-remains": Kind(
        "warning",
        "Copies of a stolen key remain",
        why="A restore or a rebuild from one of them would put the key back in use.",
        fix=(
            "For the retired key, run zlinux.crypto.replace_key with this fingerprint and destroy_keys. Take a "
            "new backup with zlinux.crypto.backup_token, and then delete the other copies by hand."
        ),
    ),
    "chain-incomplete": Kind(
        "warning",
        "The served chain does not lead to a trusted CA",
        why="Clients that do not have the missing certificate refuse the site.",
        fix=(
            "If the certificate comes from a file, name the intermediates in its `chain`. Run zlinux.crypto.site. If "
            "the chain is complete already, as an ACME CA's is, add its root to zlinux_verify_ca_file."
        ),
        fix_if_unmanaged="Append the intermediates to the certificate that the server reads, and reload the server.",
    ),
    "certificate-not-issued": Kind(
        "error",
        "The CA did not issue a certificate",
        why="The current certificate is served until it expires. A new site is not configured yet.",
        fix="Fix the cause that the CA gives, and run again. After a rate limit, wait as long as it says.",
    ),
    "certificate-self-signed": Kind(
        "info",
        "The certificate is self-signed",
        why="Each client has to be configured to trust it.",
        fix="Set `issuer: ca` on the certificate to get a request for your CA.",
        fix_if_unmanaged="Give the server a certificate from your CA.",
    ),
    "certificate-name-mismatch": Kind(
        "warning",
        "The certificate does not cover the server's name",
        why="Clients that check the name refuse it.",
        fix="Add the name to the certificate's `names`, or correct `server_name`.",
        fix_if_unmanaged="Give the server a certificate with that name, or correct `server_name`.",
    ),
    "certificate-weak": Kind(
        "warning",
        "The certificate has a weak key or signature",
        why="Current clients refuse RSA under 2048 bits, SHA-1 and MD5.",
        fix="Declare a new certificate with a new key, and move the site to it.",
        fix_if_unmanaged="Give the server a new key and certificate.",
    ),
    "certificate-awaited": Kind(
        "warning",
        "The site waits for its certificate",
        why="It is not configured until the CA has answered.",
        fix=(
            "Send the request to the CA, name its answer in `certificate`, and run zlinux.crypto.site. With `issuer: "
            "acme` or zlinux_sign_request, only run zlinux.crypto.site, which asks the CA itself."
        ),
    ),
    "include-awaited": Kind(
        "warning",
        "The site waits for its virtual host",
        why="The site has `include_only`, so it is served only once your own virtual host includes its file.",
        fix="Write the line in the virtual host, reload the server, and run zlinux.crypto.verify.",
    ),
    "key-in-file": Kind(
        "info",
        "The private key is in a file",
        why="Whoever reads that file, or a backup of it, can pose as the server.",
        fix=(
            "Declare a certificate with a new name and a `token`, and move the site to it. To keep the key, name its "
            "file in `import_key`, with `remote_src: true`."
        ),
        fix_if_unmanaged=ADOPT,
    ),
    "key-outside-token": Kind(
        "info",
        "No token signs for this endpoint",
        why="Its key is in a file or in the server's memory, and whoever reads it there can pose as the server.",
        fix=ADOPT,
    ),
    "key-extractable": Kind(
        "warning",
        "A key can be read out of its token",
        why="The token does not protect it. openCryptoki makes such keys unless it is told otherwise.",
        fix=(
            "Declare a certificate with a new name and no `import_key`, which gets a protected key, and move the site "
            "to it. Then set `state: absent` on the old certificate, and run zlinux.crypto.site with destroy_keys in "
            "zlinux_allow."
        ),
    ),
    "weak-suites": Kind(
        "warning",
        "Weak cipher suites are accepted",
        why="With RSA key transport, a stolen key decrypts all recorded traffic. CBC suites invite padding attacks.",
        fix="Set zlinux_cipher_policy to intermediate once no client needs them.",
        fix_if_unmanaged="Remove them from the server's own configuration once no client needs them.",
    ),
    "broken-suites": Kind(
        "error",
        "Broken cipher suites are accepted",
        why="Traffic under them can be read or forged.",
        fix="Remove them from zlinux_cipher_policy. If it is not set, set it to intermediate.",
        fix_if_unmanaged="Remove them from the server's own configuration.",
    ),
    "old-protocols": Kind(
        "warning",
        "Protocols older than TLS 1.2 are accepted",
        why="They are withdrawn, and payment card rules forbid them.",
        fix=(
            "Set zlinux_tls_protocols to TLSv1.2 and TLSv1.3. If it is so already, look for a default site on the"
            " same port."
        ),
        fix_if_unmanaged="Remove them from the server's own configuration.",
    ),
    "not-post-quantum": Kind(
        "info",
        "The key exchange is not post-quantum",
        why="Traffic that is recorded today could be read once there is a large quantum computer.",
        fix="The report's section on post-quantum key exchange has the remedy for each cause.",
    ),
    "no-resumption": Kind(
        "warning",
        "Sessions are not resumed",
        why="Every returning client costs another private-key operation.",
        fix="Switch the server's session cache on.",
    ),
    "token-missing": Kind(
        "error",
        "A declared token is not ready",
        why="No service can use its keys.",
        fix="Run zlinux.crypto.site, which sets it up or says why it cannot.",
    ),
    "token-unreadable": Kind(
        "error",
        "A PKCS#11 library cannot list its tokens",
        why="Services that use it will fail at their next start.",
        fix="Fix the cause in the message.",
    ),
    "pin-failed": Kind(
        "warning",
        "A login to the token has failed",
        why="Something has a wrong PIN, and three failures in a row lock the token.",
        fix=(
            "Find what used the wrong PIN. If zlinux.crypto.rotate_pin was interrupted, run it again first. Then run "
            "zlinux.crypto.site once with `prove_pin: true` on the token. For the SO PIN, or a token that is not in "
            "zlinux_tokens, log in once by hand with the right PIN instead."
        ),
    ),
    "pin-final-try": Kind(
        "error",
        "One more wrong PIN locks the token",
        why="The collection attempts no login in this state, so services with the PIN guard cannot restart.",
        fix=(
            "Stop whatever has a wrong PIN, and run zlinux.crypto.unlock_pin with the token's present SO PIN in "
            "`so_pin`. For the SO PIN, or a token that is not in zlinux_tokens, log in once by hand with the right PIN "
            "instead."
        ),
    ),
    "pin-locked": Kind(
        "error",
        "A PIN of the token is locked",
        why="With the user PIN locked, no service can start. A locked SO PIN cannot be reset.",
        fix=(
            "Stop whatever has a wrong PIN, and run zlinux.crypto.unlock_pin, which keeps the keys. It needs the token "
            "in zlinux_tokens, with its present SO PIN in `so_pin`. A locked SO PIN needs zlinux.crypto.restore_token, "
            "with a backup from before the failed logins."
        ),
    ),
    "factory-so-pin": Kind(
        "warning",
        "The token may still have the factory SO PIN",
        why="That PIN is published, and whoever has it can reset the user PIN or erase the token.",
        fix=(
            "Declare the token with its `user_pin` and a new `so_pin`, and run zlinux.crypto.site. If the SO PIN was "
            "changed already, declare that one, and clear the flag by changing it with zlinux.crypto.rotate_pin."
        ),
    ),
    "user-outside-group": Kind(
        "error",
        "A service's user is outside its token's group",
        why="The service starts, and then its new workers fail or hang in every handshake.",
        fix="Run zlinux.crypto.site, which adds the user and restarts the service.",
    ),
    "key-missing": Kind(
        "error",
        "A private key is gone from its token",
        why="Its service fails every handshake, at the latest after a restart.",
        fix="Run zlinux.crypto.restore_token with a backup that has the key. zlinux.crypto.site names the newest.",
    ),
    "wrong-permissions": Kind(
        "error",
        "Files have the wrong owner or mode",
        why=(
            "Root executes some of them, others hold PINs and keys, and a service fails on a token that it cannot read."
        ),
        fix="Run zlinux.crypto.site, which corrects them. If others could write to them, find out who did.",
    ),
    "record-damaged": Kind(
        "warning",
        "A record on the host is damaged",
        why="A change could not be rolled back, so the collection makes none.",
        fix="Restore the record from a backup of the host. The message says what to do without one.",
    ),
    "not-serving": Kind(
        "error",
        "A service does not serve after the run",
        why="The host stays drained, since zlinux_after_host is not run.",
        fix=(
            "Read the service's log and `systemctl status`. Fix the cause, and run zlinux.crypto.site. After a "
            "rollback, correct the inventory first, or that run makes the same change again."
        ),
    ),
    "key-left-empty": Kind(
        "warning",
        "A setting in the inventory has no value",
        why="A YAML key without a value is treated as not set, which may not be what was meant.",
        fix="Give it a value, or remove it.",
    ),
    "change-pending": Kind(
        "warning",
        "A change is pending",
        why="The host differs from the inventory, and the verdicts describe the earlier configuration.",
        fix=(
            "Provide what it waits for, and run the playbook that began the change again. That is "
            "zlinux.crypto.renew_certificate for a renewal, and zlinux.crypto.site for a change in the inventory."
        ),
    ),
    "change-interrupted": Kind(
        "warning",
        "A change was interrupted",
        why="Files may have been replaced without a check that the service works with them.",
        fix="Run the playbook that was interrupted again. It completes the change or rolls it back.",
    ),
}
