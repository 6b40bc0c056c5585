---
# The older stack, which the roles install themselves: libica 3, the ibmca engine and openCryptoki 3.8.
scenario:
  test_sequence: [create, check, converge, idempotence, verify, destroy]
