---
sources:
  - module_utils/_jobs/retirement/converge.py
  - module_utils/_jobs/retirement/key_files.py
  - module_utils/_jobs/retirement/users.py
  - module_utils/_keys/certificates/kept_files.py
tests:
  - test_kept_copies.py
  - test_removal.py
  - test_retiring_certificates.py
  - test_retiring_key_files.py
  - test_retiring_tokens.py
