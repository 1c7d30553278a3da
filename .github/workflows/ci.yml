# The part of .ci/run that needs only this repository.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      matrix:
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: cargo fmt --check
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: cargo test --locked

  packaging:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # cargo cannot install from a shallow clone.
          persist-credentials: false
      - run: pipx install maturin pre-commit
      - run: .ci/packaging
      - run: docker build --tag kcheck .
      - run: docker run --rm --volume "$PWD:/work:ro" kcheck lint git:HEAD:fixtures/upstream

  action:
    strategy:
      matrix:
        os: [ubuntu-24.04, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./
        with:
          args: lint fixtures/upstream
