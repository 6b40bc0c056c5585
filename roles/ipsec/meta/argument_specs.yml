---
argument_specs:
  main:
    short_description: Let IPsec use CPACF
    description: Loads the kernel's CPACF modules and writes the ESP proposals that CPACF accelerates.
    options:
      zlinux_ipsec_daemon:
        description: The IPsec daemon for which to write a drop-in file, V(strongswan) or V(libreswan).
        type: str
      zlinux_ipsec_enabled:
        description: Whether C(site) runs this role. Set it to load the modules without writing a drop-in file.
        type: bool
