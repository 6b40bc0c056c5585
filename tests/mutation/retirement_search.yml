---
sources:
  - module_utils/_jobs/retirement/mentions.py
  - module_utils/_jobs/retirement/places.py
tests: [test_key_uris.py, test_removal.py, test_search_for_users.py]
harmless:
  - why: The code does the same, or differs only for input that never gets there.
    mutants:
      retirement/mentions.py::of_uris:
        - "or {'token', ['serial' -> 'XXserialXX']}"
      retirement/places.py::Places._add_process:
        - ")])], [[] -> None]))"
        - "[(place, ['' -> 'XXXX'], [each for"
      retirement/places.py::Places._add_text:
        - "[0] + ['x' -> 'XXxXX']))):"
      retirement/places.py::Places._search_file_systems:
        - "'-print0'], check=[False -> None], timeout=SEARCH_SECONDS)"
      retirement/places.py::_remote_mounts:
        - "('/proc/mounts') or ['' -> 'XXXX']).splitlines():"
        - "and folder != ['/' -> 'XX/XX']]"
      retirement/places.py::_size:
        - "return [0 -> 1]"
      retirement/places.py::_target:
        - "return ['' -> 'XXXX']"
  - why: It looks in more places or counts more users, so no key goes that would have stayed.
    mutants:
      retirement/mentions.py::of_file:
        - "{each.place: '[ -> XX XX]'.join((line"
        - "links if count [> -> >=] 1 and ("
      retirement/places.py::Places._add_file:
        - "(not re.match(['/usr/(lib|share)' -> 'XX/usr/(lib|share)XX'], real)):"
        - "without self._seen.add(real)"
        - "self._seen.add([real -> None])"
        - "steps > 0 [and -> or] text.startswith('#!'))"
        - "or (steps [> -> >=] 0 and text.startswith"
      retirement/places.py::Places._add_folder:
        - "folder.startswith('/') [or -> and] not self.is_local(folder"
        - "SHARED.fullmatch(real)) [and -> or] self.is_local(real):"
        - "not in self._listed [and -> or] (not SHARED.fullmatch("
        - "without self._listed.add((real, every_file))"
        - "self._listed.add([(real, every_file) -> None])"
        - ", DEEPEST), [MOST_FILES -> None])"
      retirement/places.py::Places._add_text:
        - "= list(filter([self.is_local -> None], dict.fromkeys([*"
        - "word.startswith(('/', ['*' -> 'XX*XX'])))]"
        - "not SHARED.fullmatch(os.path.dirname([word.partition -> word.rpartition]('*')[0]"
        - "ullmatch(os.path.dirname(word.partition(['*' -> 'XX*XX'])[0] +"
        - "(word.partition('*')[[0 -> 1]] + 'x')"
      retirement/places.py::_files_in:
        - "from (*filter([os.path.islink -> None], paths),"
      retirement/places.py::_homes:
        - "path in filter([os.path.isfile -> None], programs):"
        - "(not re.match(['(/usr)?/(lib|share)' -> 'XX(/usr)?/(lib|share)XX'], folder)))"
  - why: Only a message changes.
    mutants:
      retirement/places.py::Places._search_file_systems:
        - "links in {'[, -> XX, XX]'.join(sorted(tops"
