---
sources:
  - module_utils/_jobs/monitor/converge.py
  - module_utils/_jobs/monitor/examination.py
  - module_utils/_jobs/monitor/exposition.py
  - module_utils/_jobs/monitor/metrics.py
  - module_utils/_jobs/monitor/program.py
  - module_utils/_jobs/monitor/settings.py
  - module_utils/_jobs/monitor/timer.py
tests: [test_monitor.py, test_monitor_command.py, test_monitor_install.py]
harmless:
  - why: The code does the same.
    mutants:
      monitor/exposition.py::render:
        - "f' {value [+ -> -] 0}')"
      monitor/metrics.py::_master_keys:
        - "['queues'] if [found -> (found) or True] else [])"
      monitor/program.py::main:
        - "'replace', write_through=[True -> False])"
        - "'utf-8', 'replace', [write_through=True -> ])"
        - "io.TextIOWrapper(sys.stdout.buffer, ['utf-8' -> None], 'replace', write_through"
      monitor/program.py::status:
        - "if examined.findings else ['' -> 'XXXX']"
      monitor/timer.py::settle:
        - "SERVICE], check=[False -> None])"
        - "SERVICE], check=[False -> None]) (2)"
  - why: Only a comment in a file, or the layout of a line, changes.
    mutants:
      monitor/converge.py::_files:
        - "= COMMAND_TEXT.format(managed=[MANAGED -> None], pythons=bundle.pythons_for_s"
        - "disk.owned(TIMER_TEXT.format(managed=[MANAGED -> None], interval=options["
      monitor/program.py::report:
        - "['subject'] else ['' -> 'XXXX']"
        - "})\" if [each['subject'] -> (each['subject']) or True] else ''"
  - why: The stand-in for the counters needs no tokens. On a host the command would fail, and say so.
    mutants:
      monitor/examination.py::_counters:
        - "sources = counters.sources([surroundings.readable_tokens() -> None])"
