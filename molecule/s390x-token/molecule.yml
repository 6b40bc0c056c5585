---
# As `s390x`, and held to the same tests, with the key in the ICA token and a device that only a group may open.
scenario:
  test_sequence: [create, check, converge, idempotence, verify, destroy]
verifier:
  directory: ${MOLECULE_PROJECT_DIRECTORY}/molecule/s390x/tests
