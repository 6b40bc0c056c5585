---
sources:
  - module_utils/_keys/pkcs11/pins.py
  - module_utils/_keys/pkcs11/guard.py
  - module_utils/_keys/pkcs11/setup.py
  - module_utils/_keys/pkcs11/pin_files.py
  - module_utils/_keys/pkcs11/pin_handover.py
  - module_utils/_keys/pkcs11/token.py::Token.id,Token.failures,Token.condition,Token.has,Token.reread,condition_of
  - module_utils/_keys/pkcs11/backup.py::protected,recover,put_pins_back,_repair,_recall_pins
  - module_utils/_stack/rotation.py
  - module_utils/_stack/token_users.py
  - module_utils/_stack/token_restore.py::_pin_of_backup,_bring_into_use
  - module_utils/_jobs/resume.py::_start_what_risks_no_pin
  - plugin_utils/_findings/pins.py
tests: [test_pins.py, test_guessable_pins.py, test_shared_memory.py]
