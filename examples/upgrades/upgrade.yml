# Copy this file to .github/workflows/, and upgrade.sh to .github/. OWNER/kcheck stands for wherever you host kcheck.
name: Upgrade upstreams

on:
  schedule:
    - cron: "17 5 * * 1-5"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: kcheck-upgrade

jobs:
  upgrade:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          # The script gives the token only to the commands that need it.
          persist-credentials: false

      # This puts kcheck on the PATH.
      - uses: OWNER/kcheck@COMMIT_OR_TAG
        with:
          args: --version

      - name: Open a pull request for each upgrade
        env:
          KCHECK_TOKEN: ${{ github.token }}
        run: bash .github/upgrade.sh
