---
sources:
  - plugin_utils/_issuance/account.py
  - plugin_utils/_issuance/authority.py
  - plugin_utils/_issuance/connection.py
  - plugin_utils/_issuance/order_store.py
  - plugin_utils/_issuance/needs.py
  - plugin_utils/_issuance/ordering.py
  - plugin_utils/_issuance/timing.py
  - action/issuance.py
  - action/http_challenge.py
  - module_utils/_jobs/challenges.py
tests:
  - test_acme_account.py
  - test_acme_challenges.py
  - test_acme_orders.py
  - test_acme_refusals.py
  - test_forgetful_controller.py
  - test_http_challenges.py
  - test_real_cas.py
  - test_renewal_timing.py
  - test_signed_replies.py
harmless:
  - why: The code does the same, or differs only for input that never gets there.
    mutants:
      _issuance/authority.py::Authority._if_there:
        - "], 'status_code', [None -> ]) != 404:"
      _issuance/authority.py::Authority.issued_for:
        - "if found else ['' -> 'XXXX']"
      _issuance/authority.py::Authority.order_at:
        - ")), uri=[each -> None]) for each"
        - ".json()), [uri=each -> ]) for each"
      _issuance/authority.py::Authority.renewal_time:
        - "moment.timestamp() if [moment -> (moment) or True] else None"
      _issuance/needs.py::is_improvement:
        - "certificates.from_pem(installed or ['' -> 'XXXX'])), None)"
      _issuance/timing.py::suggested_for:
        - "['chain'] or ['' -> 'XXXX'])[0] for"
        - "ordered] if [ordered -> (ordered) or True] else []"
        - "served, times, [strict=True -> ]) if moment}"
        - "times, strict=[True -> False]) if moment}"
        - "times, strict=[True -> None]) if moment}"
      _jobs/challenges.py::_configure:
        - "'error_log'), must_run=[False -> None])"
        - "in own if [answers -> (answers) or True] else []:"
      _jobs/challenges.py::_get:
        - "(http.client.HTTPConnection(name, [port -> None])) as connection"
        - "(http.client.HTTPConnection(name, [port -> ])) as connection"
        - "None if issue.is_address([name -> None]) else name)"
        - "context = ssl.SSLContext([ssl.PROTOCOL_TLS_CLIENT -> None])"
        - "server_hostname=None if [issue.is_address(name) -> (issue.is_address(name)) and False] else name)"
  - why: One more request to the CA, which only reads.
    mutants:
      _issuance/authority.py::Authority._get:
        - "None, new_nonce_url=[self._directory['newNonce'] -> None])"
        - "url, None, [new_nonce_url=self._directory['newNonce' -> ])"
      _issuance/authority.py::Authority.order_at:
        - "(body.authorizations if [body.status == messages.STATUS_PENDING -> (body.status == messages.STATUS_PENDING)] else []) (2)"  # yamllint disable-line rule:line-length
      _issuance/timing.py::suggested_for:
        - "))) if [served -> (served) or True] else []"
  - why: Only the layout of a message or a record changes.
    mutants:
      _issuance/authority.py::_reason:
        - "details)).rstrip(['.' -> 'XX.XX'])} ({error.code"
      _jobs/challenges.py::converge:
        - "raise HostError('[ -> XX XX]'.join([f'No supported web"
  - why: A limit moves by one, or is one that no CA or server comes near.
    mutants:
      _issuance/needs.py::is_improvement:
        - "leaf or leaf.not_after [< -> <=] time.time() or"
      _jobs/challenges.py::_get:
        - "'Location'), response.read([1024 -> 1025]).decode('ascii',"
        - "'Location'), response.read([1024 -> None]).decode('ascii',"
      _jobs/challenges.py::_require_answered:
        - "if not ([300 -> 301] <= status <"
        - "not (300 [<= -> <] status < 400"
  - why: Only a label or a layout changes, which nothing reads.
    mutants:
      _issuance/authority.py::opened:
        - "('w', suffix=['.pem' -> None]) as trusted:"
        - "tempfile.NamedTemporaryFile('w', [suffix='.pem' -> ]) as trusted:"
        - "('w', suffix=['.pem' -> 'XX.pemXX']) as trusted:"
        - "raise Refused('[ -> XX XX]'.join((f'{body.identifier.val"
      _issuance/authority.py::Authority.__init__:
        - "algorithm, verify, ['zlinux.crypto' -> None], ANSWER_SECONDS)"
        - "algorithm, verify, ['zlinux.crypto' -> 'XXzlinux.cryptoXX'], ANSWER_SECONDS)"
      _issuance/authority.py::Authority._open_challenges:
        - "offers only {'[, -> XX, XX]'.join(sorted(offered"
      _issuance/desk.py::Desk.orders:
        - "() else {['format' -> 'XXformatXX']: FORMAT, 'orders'"
      _issuance/desk.py::Desk.save:
        - "FORMAT}, indent=[1 -> None]) + '\\n')"
        - ": FORMAT}, [indent=1 -> ]) + '\\n')"
        - "**changes, ['format' -> 'XXformatXX']: FORMAT},"
        - "FORMAT}, indent=[1 -> 2]) + '\\n')"
      action/issuance.py::ActionModule._close:
        - ", 'msg': '[ -> XX XX]'.join((f\"{each['subject']}:"
  - why: The value is never used, or another check has already settled it.
    mutants:
      _issuance/authority.py::opened:
        - "trusted.write(settings.ca_pem or ['' -> 'XXXX'])"
      _issuance/authority.py::Authority.__init__:
        - ".get(bits or [0 -> 1], josepy.RS256)"
        - "None] = [lambda _url: -> ]None"
        - "lambda _url: [None -> 0]"
      _issuance/authority.py::Authority.log_in:
        - "if settings.eab_kid [and -> or] settings.eab_key:"
        - "= messages.RegistrationResource(body=[wish -> None], uri=exists.location)"
        - "account = messages.RegistrationResource([body=wish, -> ]uri=exists.location)"
      _issuance/desk.py::Desk.__init__:
        - "(host, safe=['' -> 'XXXX']))"
      _issuance/needs.py::wanting:
        - "inventory.variable) if [is_renewal -> (is_renewal) or True] else None"
        - "['pem'] or ['' -> 'XXXX']), declared['issuer'"
      _issuance/ordering.py::Orders.open:
        - "order = [None -> \"\"]"
      _issuance/timing.py::due:
        - "times, strict=[True -> None]))"
        - "by_acme, times, [strict=True -> ]))"
        - "times, strict=[True -> False]))"
  - why: The library's own default applies, which works too.
    mutants:
      _issuance/authority.py::Authority.__init__:
        - "verify, 'zlinux.crypto', [ANSWER_SECONDS -> ])"
      _issuance/authority.py::Authority._post:
        - ", *arguments, [**options -> ])"
  - why: The host's result lacks one line among its changes.
    mutants:
      action/issuance.py::ActionModule._order:
        - "without self.note_changes(actions)"
      action/issuance.py::ActionModule._collect:
        - "without self.note_changes(actions)"
