# SPDX-License-Identifier: GPL-3.0-or-later
"""The texts of the findings about hardware."""

from .kind import Kind

TOPIC = "Hardware"
KINDS = {
    "cpacf-not-enabled": Kind(
        "warning",
        "CPACF's ciphers are not enabled",
        why="All bulk encryption runs as ordinary instructions, at several times the cost.",
        fix="Have IBM install the no-charge feature 3863. Under KVM, also check the guest's CPU model.",
    ),
    "cpacf-counters-unavailable": Kind(
        "info",
        "CPACF's use is not counted",
        why=(
            "CPACF may still be in use. Without these counters an ECDSA key outside libica cannot be proved `hardware`."
        ),
        fix="On z16 or later, start cpacfstatsd and run `cpacfstats --enable pai_user`.",
    ),
    "zcrypt-not-loaded": Kind(
        "warning",
        "The zcrypt driver is not loaded",
        why="No program can reach a card, and libica falls back to software without an error.",
        fix="Run the role zcrypt. If there is still no AP bus, a card has to be assigned outside Linux.",
    ),
    "no-card": Kind(
        "warning",
        "No Crypto Express card is assigned",
        why="CPACF cannot do RSA, so it runs on the CPUs.",
        fix="Assign an accelerator or CCA card and a domain, at the HMC, in z/VM or on the KVM host.",
    ),
    "card-without-domain": Kind(
        "warning",
        "A card has no domain",
        why="Requests go to a queue, which is one domain of one card. Without a domain the card is of no use.",
        fix="Assign a usage domain at the HMC, in z/VM or on the KVM host. Linux cannot.",
    ),
    "card-offline": Kind(
        "warning",
        "A card is offline",
        why="It takes no request.",
        fix=(
            "Declare the card or queue online in zlinux_zcrypt_cards and run zlinux.crypto.site. If no other card was "
            "usable, that restarts the services that use libica."
        ),
    ),
    "card-deconfigured": Kind(
        "warning",
        "A card is deconfigured",
        why="It takes no request, even if sysfs still calls it online.",
        fix="Configure it on at the HMC or Support Element. In an LPAR, `chzcrypt --config-on` may do it.",
    ),
    "card-check-stopped": Kind(
        "warning",
        "A card is check-stopped",
        why="The machine has fenced it off after a failure, even if sysfs still calls it online.",
        fix="Read the hardware messages at the Support Element, and call IBM service. Linux cannot restart it.",
    ),
    "card-masked": Kind(
        "warning",
        "A card is masked, so zcrypt cannot use it",
        why="apmask or aqmask reserves it for KVM guests, so this host's programs cannot use it.",
        fix="If no guest needs it, give it back with zlinux_zcrypt_apmask or zlinux_zcrypt_aqmask.",
    ),
    "only-ep11-cards": Kind(
        "warning",
        "Only EP11 cards are usable",
        why="They do not support clear keys, so libica, ibmca and OpenSSL do their RSA on the CPUs.",
        fix="Have a card set to accelerator or CCA mode at the Support Element, or move the keys to the EP11 token.",
    ),
    "single-card": Kind(
        "info",
        "One card does all the work",
        why=(
            "When it fails or gets new firmware, its RSA work falls back to the CPUs, "
            "or fails with a CCA or EP11 token."
        ),
        fix="Assign a second card of the same mode.",
    ),
    "queue-near-depth": Kind(
        "warning",
        "A card's queue is nearly full",
        why="Further requests wait in the driver, and handshakes take longer. This is one reading, not a trend.",
        fix="If it stays so, add a card, prefer accelerator mode, or resume more sessions.",
    ),
    "polling-with-interrupts": Kind(
        "warning",
        "The poll thread runs although the cards raise interrupts",
        why="It burns processor time and gains nothing.",
        fix="Set `zlinux_zcrypt_poll_thread: false`, and remove ap.poll_thread from the kernel's parameters.",
    ),
    "default-domain-unavailable": Kind(
        "warning",
        "The default domain is not assigned to this host",
        why="The kernel accepts any number, and CCA requests that name no domain then fail.",
        fix="Set zlinux_zcrypt_domain to one of the host's domains.",
    ),
    "card-device-denied": Kind(
        "warning",
        "A service's user cannot open /dev/z90crypt",
        why="Its workers fall back to software without an error.",
        fix="Set zlinux_zcrypt_device_group and run zlinux.crypto.site, which adds the user to that group.",
    ),
    "service-started-before-card": Kind(
        "warning",
        "A service started before a card was usable",
        why="libica looks for cards once, when it is loaded, so the service keeps signing in software.",
        fix=(
            "Restart the service. If that does not help, check that its user may open /dev/z90crypt, and that its "
            "unit's sandbox does not hide that device."
        ),
    ),
    "service-left-cards": Kind(
        "warning",
        "A service has not gone back to the cards after an outage",
        why="A process that has once found no card online signs on the CPUs until it ends.",
        fix=(
            "Run zlinux.crypto.site, which reloads the service, or restarts it if that is not enough. If it stays in "
            "software, see whether its unit's sandbox hides /dev/z90crypt."
        ),
    ),
    "key-unfit-for-card": Kind(
        "warning",
        "The cards cannot take this RSA key",
        why="Each of its signatures runs on the CPUs.",
        fix="Declare a certificate with a key of a size that they take, and move the site to it.",
        fix_if_unmanaged="Give the server a key of a size that they take.",
    ),
    "suite-not-offloaded": Kind(
        "info",
        "Some accepted suites run partly in software",
        why="A client that chooses one costs more processor time.",
        fix=(
            "Set zlinux_cipher_offload to `require` if every client can do without them. `prefer` only puts them last, "
            "so this finding stays. An adopted site also needs `adopt_ciphers: true`."
        ),
        fix_if_unmanaged="Put the other suites first in the server's own configuration.",
    ),
    "libica-self-test-failed": Kind(
        "error",
        "libica has failed its self-test",
        why=(
            "It blocks every function, so the ICA token and ibmca do not work. The usual cause is a missing prng "
            "module."
        ),
        fix=(
            "Run the role zcrypt, which loads prng now and at boot, and restart the services that use libica. "
            "Otherwise read the "
            "system log."
        ),
    ),
    "facts-incomplete": Kind(
        "warning",
        "A part of the host could not be read",
        why="Findings about that part are missing from this report.",
        fix="Fix the cause in the message.",
    ),
    "selinux-denial": Kind(
        "warning",
        "SELinux denies access to the cards, libica's counters or a token",
        why="The program falls back to software, or fails.",
        fix="Update the policy package, or add a local module for that domain. Do not switch SELinux off.",
    ),
    "ibmca-system-wide": Kind(
        "info",
        "Every OpenSSL program loads ibmca",
        why="A fault in it reaches sshd and every other service. Some distributions switch it on at installation.",
        fix=(
            "Prefer ibmca for single services. If this collection switched it on, set `zlinux_ibmca_system_wide: "
            "false`. Otherwise remove ibmca from the system's openssl.cnf, or the file that it includes, by hand."
        ),
    ),
    "ibmca-ineffective": Kind(
        "warning",
        "The system's ibmca configuration is faulty",
        why="ibmca fails to load, or loads and is never used.",
        fix="Set `zlinux_ibmca_system_wide: true`, which overrides it with a tested configuration, or remove it.",
    ),
    "ibmca-slows-openssl": Kind(
        "warning",
        "ibmca takes work that OpenSSL does faster",
        why="OpenSSL has its own CPACF code for ciphers and digests, and from z15 on for elliptic curves.",
        fix=(
            "Set `zlinux_ibmca_system_wide: true` and unset zlinux_ibmca_algorithms, which enables only what helps. On "
            "a host without an accelerator or CCA card, shorten the list by hand."
        ),
    ),
    "ibmca-in-fips-mode": Kind(
        "warning",
        "ibmca is used in FIPS mode",
        why="It is not FIPS certified, and old engines crash in that mode.",
        fix="Ask your auditor. The ICA token and plain OpenSSL do not need ibmca.",
    ),
    "ibmca-unconfirmed": Kind(
        "warning",
        "No SSH login confirmed system-wide ibmca",
        why="The host undoes the change by itself, so that nobody is locked out.",
        fix="Read sshd's log. Then run zlinux.crypto.site again, or set `zlinux_ibmca_system_wide: false`.",
    ),
}
