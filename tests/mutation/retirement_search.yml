---
sources:
  - module_utils/_jobs/retirement/mentions.py
  - module_utils/_jobs/retirement/places.py
tests: [test_key_uris.py, test_removal.py, test_search_for_users.py]
