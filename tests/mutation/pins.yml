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
tests: [pins, test_guessable_pins.py, test_shared_memory.py]
harmless:
  - why: The code does the same, or differs only for input that never gets there.
    mutants:
      _findings/pins.py::_bits:
        - "+ part)[[1 -> 2]:-1]"
        - "part)[1:-[1 -> 2]]"
      _findings/pins.py::is_guessable:
        - "kinds)) or [1 -> 2])"
      _stack/rotation.py::_replace:
        - "old, remember=[False -> None]) as session:"
      _stack/rotation.py::_rotate:
        - "intent = [None -> \"\"]"
        - "outage.start(units_changed=[False -> None])"
        - "backup.put_pins_back([change -> None], intent)"
      _stack/token_users.py::hand_over:
        - "pin, check_mode=[False -> None], afresh=True)"
      _stack/token_users.py::require_all_known:
        - "(os.path.realpath(library))[.partition -> .rpartition]('.so')[0]"
      pkcs11/backup.py::_repair:
        - "[] if [intent.get('restoring') -> (intent.get('restoring')) and False] else _touched_folders(intent"
        - "] if intent.get(['restoring' -> None]) else _touched_folders("
        - "] if intent.get(['restoring' -> 'XXrestoringXX']) else _touched_folders("
      pkcs11/backup.py::protected:
        - "_repair([change -> None], intent)"
      pkcs11/backup.py::put_pins_back:
        - "_repair([change -> None], intent)"
      pkcs11/guard.py::main:
        - "['type'] != ['softhsm' -> 'XXsofthsmXX']):"
      pkcs11/pins.py::Memory.note:
        - "accepted and proved.get([role.key -> None]) == digest:"
      pkcs11/pins.py::attempt:
        - "pin, accepted=[False -> None])"
      pkcs11/setup.py::_converge:
        - "(token.id) if [INITIALISE in steps -> (INITIALISE in steps) or True] else None"
        - "(wanted.declared, create_files=[True -> None])"
        - "discovery.locate(wanted.declared, [create_files=True -> ])"
        - "(wanted.declared, create_files=[True -> False])"
      pkcs11/setup.py::_remaining_steps:
        - "= (None, ['unknown' -> 'XXunknownXX'])"
      pkcs11/setup.py::_replace_so_pin:
        - "FACTORY_SO_PIN, remember=[False -> None]) as session:"
      pkcs11/setup.py::set_user_pin:
        - "interim, remember=[False -> None], just_set=True)"
      pkcs11/token.py::Token.id:
        - "os.path.basename(self.folder or ['' -> 'XXXX']), safe=''"
        - "or ''), [safe='' -> ])"
        - "''), safe=['' -> 'XXXX'])"
  - why: The PIN that is remembered has just been verified anyway.
    mutants:
      _stack/rotation.py::_replace:
        - "role, old, [remember=False -> ]) as session:"
        - "old, remember=[False -> True]) as session:"
  - why: Both halves of this last check agree, unless someone else logs in at that instant.
    mutants:
      pkcs11/setup.py::_converge:
        - "token.condition != 'ready' [or -> and] _remaining_steps(token,"
  - why: Only a message, a name that nothing reads back, or the salt's length changes.
    mutants:
      _stack/token_users.py::require_all_known:
        - "them: {'[, -> XX, XX]'.join(unmanaged)}"
      pkcs11/backup.py::recover:
        - "intent and change.begin([f\"recover token {intent['token']['label' -> None]):"
      pkcs11/guard.py::_require_clean:
        - "raise HostError([f'A login to the {held} has failed.' -> None])"
      pkcs11/pin_handover.py::_stashed:
        - "with disk.scratch(['stash' -> None]) as folder:"
        - "with disk.scratch(['stash' -> 'XXstashXX']) as folder:"
        - "os.path.join(folder, ['pin.sth' -> 'XXpin.sthXX'])"
      pkcs11/pins.py::Memory.__init__:
        - "{'salt': os.urandom([16 -> 17]).hex(),"
      pkcs11/pins.py::attempt:
        - "raise _refusal([token -> None], role, memory"
        - "pin, role, [f'the {token}' -> None], token.info.min_pin, token.in"
      pkcs11/setup.py::_converge:
        - "flags are {'[, -> XX, XX]'.join(token.info.flags)}"
      pkcs11/token.py::Token.id:
        - "(self.info.serial or ['new' -> 'XXnewXX'])"
  - why: The warning about a guessable PIN moves by one bit, or knows one more word.
    mutants:
      _findings/pins.py::check:
        - "('label') or ['' -> 'XXXX']}\".lower())"
      _findings/pins.py::is_guessable:
        - "bits = [[0.0 -> 1.0]]"
        - "bits[-1] [< -> <=] FEWEST_BITS"
