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
harmless:
  - why: The code does the same, or differs only for input that never gets there.
    mutants:
      certificates/kept_files.py::remove:
        - "rest), keep_times=[False -> None])"
      retirement/converge.py::_managed_users:
        - "(path) or ['' -> 'XXXX'] for path in"
      retirement/converge.py::_using:
        - "'exact_location']) if [declared['token'] -> (declared['token']) or True] else [])"
      retirement/converge.py::converge:
        - "declared, users, [[] -> None])"
      retirement/key_files.py::_why_it_is_needed:
        - "]}, ours_too=[False -> None])]"
      retirement/key_files.py::not_in_token:
        - "'path']) or ['' -> 'XXXX']"
      retirement/key_files.py::remove:
        - "(path) or ['' -> 'XXXX']), days)"
      retirement/key_files.py::restore:
        - "(word) if [word.startswith('/') -> (word.startswith('/')) or True] else []"
      retirement/users.py::Users.__init__:
        - "[Record] = [None -> \"\"]"
        - "[Places] = [None -> \"\"]"
  - why: It keeps or waits for more, and removes nothing more.
    mutants:
      retirement/converge.py::_files_of:
        - "return list(filter([os.path.exists -> None], (places.certificate,"
      retirement/converge.py::_folders_with_keys:
        - "softhsm.token_folders() if [declared['type'] in (None, 'softhsm') -> (declared['type'] in (None, 'softhsm'))] else [] (2)"  # yamllint disable-line rule:line-length
      retirement/converge.py::_managed_users:
        - "['name'])[:[1 -> 2]]"
      retirement/converge.py::_using:
        - "in chain[:[1 -> 2]])]})"
  - why: Only a message or the name of a copy changes.
    mutants:
      certificates/kept_files.py::bring_back:
        - "{time.strftime('%Y%m%dT%H%M%SZ', [time.gmtime() -> ])}\" if"
        - "}.replaced-{time.strftime(['%Y%m%dT%H%M%SZ' -> 'XX%Y%m%dT%H%M%SZXX'], time.gmtime())"
      certificates/kept_files.py::remove:
        - "]}-{os.urandom([4 -> 5]).hex()}\""
      retirement/converge.py::_require_unused:
        - "_refuse([f\"destroy the key of the certificate {de -> None], using)"
      retirement/converge.py::_tokens_to_erase:
        - "str(error).rstrip(['.' -> 'XX.XX'])})\""
        - "[-1], [f'back up and erase the {out_of_reach[-1 -> None], waits_for)"
      retirement/key_files.py::erase_copies:
        - "change.report_pending(name, [what -> None], f'{consent"
      retirement/key_files.py::restore:
        - "there = '[, -> XX, XX]'.join((f\"{each['certificate']"
      retirement/users.py::Users.serving:
        - "'process'] or '[a process -> XXa processXX]'} on port"
      retirement/users.py::_unexamined:
        - "examined ({each.rstrip(['.' -> None])})\" for"
        - "be examined ({[each.rstrip -> each.lstrip]('.')})\""
        - "examined ({each.rstrip(['.' -> 'XX.XX'])})\" for"
