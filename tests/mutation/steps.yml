---
sources:
  - plugin_utils/_rollout/survey.py
  - action/survey.py
  - module_utils/_jobs/survey.py
tests: [test_survey_changes_nothing.py, test_survey_roles.py, test_services.py]
harmless:
  - why: The code does the same, or differs only for a role that lacks a file which every role has.
    mutants:
      _jobs/survey.py::converge:
        - "return {['answers' -> 'XXanswersXX']: {}}"
      _rollout/survey.py::issuance_steps:
        - "answer['certificates'], [False -> None]):"
      _rollout/survey.py::steps_in:
        - "*DEFAULTS.get(role, [{} -> None]), **task_vars"
        - "*DEFAULTS.get(role, [{} -> ]), **task_vars"
        - "META.get(role, [{} -> None]).get('dependencies'):"
        - "META.get(role, [{} -> ]).get('dependencies'):"
      _rollout/survey.py::verification:
        - "return _request(['verify' -> 'XXverifyXX'], call.module, {"
        - "return _request(['verify' -> None], call.module, {"
        - "task_vars, templar, [loader -> None]))"
      action/survey.py::ActionModule._ask:
        - "digest(call), [{} -> None]) for call"
        - "digest(call), [{} -> ]) for call"
  - why: Only ansible-core before 2.19 has the variable `omit`. A role with an omitted option would run.
    mutants:
      _rollout/survey.py::steps_in:
        - "role), variables.get(['omit' -> 'XXomitXX']))"
        - "role), variables.get(['omit' -> None]))"
  - why: A converged run takes one more remote call, with the same answers.
    mutants:
      _jobs/survey.py::converge:
        - "earlier if call [not -> ]in calls),"
        - "secrets_in(call) [<= -> <] sent]"
      action/survey.py::ActionModule._ask:
        - "self._answers [| -> ]= result.get('answers',"
  - why: The verification's result gains an empty list.
    mutants:
      action/survey.py::ActionModule._use_verification:
        - "if key != ['notices' -> 'XXnoticesXX']})"
