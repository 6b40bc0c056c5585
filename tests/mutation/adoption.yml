---
sources:
  - plugin_utils/_services/adoption.py
  - plugin_utils/_services/host_choice.py
  - plugin_utils/_services/line_edits.py
  - plugin_utils/_services/rehearsal.py
  - plugin_utils/_services/kept_files.py
  - module_utils/_engine/foreign_files.py
tests: [test_adopted_certificate_files.py, test_adopted_lines.py, test_kept_by_adoption.py]
harmless:
  - why: The code does the same, or differs only for input that never gets there.
    mutants:
      _engine/foreign_files.py::edited:
        - "'path']) or ['' -> 'XXXX'] for each in"
      _services/line_edits.py::_replacements:
        - "] if more [<= -> <] 0 else ["
        - "groups, strict=[False -> None]):"
        - "+ groups, [strict=False -> ]):"
      _services/rehearsal.py::main_config:
        - "{(path, -[1 -> 2]): {**"
      _services/kept_files.py::_add:
        - "held, strict=[True -> None]):"
        - "pairs, held, [strict=True -> ]):"
        - "held, strict=[True -> False]):"
        - "notes.get(pair['spec'][.partition -> .rpartition]('-')[0]"
