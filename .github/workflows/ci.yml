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
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        node: ["20", latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - name: Install the shells and groff
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y zsh fish less groff-base
      # The suites are other people's work, so they are in the repository that this variable names.
      - name: Check out the conformance suites
        if: vars.TEST_DATA_REPOSITORY != ''
        uses: actions/checkout@v4
        with:
          repository: ${{ vars.TEST_DATA_REPOSITORY }}
          path: test-data
      - name: Require the conformance suites
        shell: bash
        run: |
          if [ ! -d test-data/suites ]; then
            echo "::error::The conformance suites are missing. Set the repository variable TEST_DATA_REPOSITORY; see CONTRIBUTING.md."
            exit 1
          fi
          mv test-data "$RUNNER_TEMP"
          echo "BIFOCAL_TEST_DATA=$RUNNER_TEMP/test-data" >> "$GITHUB_ENV"
      - run: npm ci
      - run: npm run lint
      - run: npm run typecheck
      - name: Test
        if: runner.os != 'Windows'
        run: npx vitest run
      # The other tests drive POSIX shells, signals and pseudo-terminals.
      - name: Run the portable tests
        if: runner.os == 'Windows'
        run: npx vitest run test/engine test/formats test/kit/generated/contract test/kit/generated/manuals test/package

  contract:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      - uses: actions/setup-node@v4
        with:
          node-version: "20"
          cache: npm
      - run: npm ci
      - name: Check the build against the contract of the base branch
        run: |
          git show HEAD^1:contract.json > "$RUNNER_TEMP/base.json"
          node dist/bin.cjs contract --against "$RUNNER_TEMP/base.json"
