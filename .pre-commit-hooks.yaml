- id: kcheck
  name: kcheck
  description: Check the Kubernetes manifests and templates that a commit affects. A release's tag needs no compiler.
  language: python
  entry: &entry kcheck check --staged --quiet
  # Markdown is here for component specs.
  files: &files (?i)(\.(j2|jinja2?|tpl|tmpl|gotmpl|md)|\.(ya?ml|json)(\.(in|template|envsubst))?|(^|/)(Kustomization|kcheck\.toml))$
  # pre-commit names no deleted file, so kcheck asks git for those.
  always_run: true
  require_serial: true
  stages: &stages [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0

- id: kcheck-system
  name: kcheck
  description: The same, with the kcheck that is on PATH.
  language: system
  entry: *entry
  files: *files
  always_run: true
  require_serial: true
  stages: *stages
  minimum_pre_commit_version: 3.2.0
