---
minor_changes:
  - A renewal with a new key in a token is quicker, because it loads the token's library a third less often.
