---
bugfixes:
  - A token that is declared absent is no longer taken for erased while pkcsslotd is stopped or its library cannot
    read it. Its erasure is pending, and its certificates wait with it.
  - A token that is declared absent with only its ``label`` no longer fails every run after its erasure.
  - A key is no longer destroyed while a stopped managed service uses it and the certificate's file is missing.
  - An imported key's file stays if the token has lost the key, even if a running server still serves it.
  - A PKCS#11 URI that has non-ASCII letters without percent-encoding counts as a user of its key.
  - apache, nginx - an unmanaged site is no longer taken to use the declared token if its PKCS#11 URI goes on to name
    another, or names it only after the question mark.
