---
trivial:
  - verify - a coincidence in a PIN from ``openssl rand -base64 6`` no longer gives the warning ``pin-guessable``.
