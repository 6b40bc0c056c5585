---
sources:
  - plugin_utils/_services/adoption.py
  - plugin_utils/_services/kept_files.py
  - module_utils/_engine/foreign_files.py
tests: [test_adopted_certificate_files.py, test_adopted_lines.py, test_kept_by_adoption.py]
