name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    container:
      image: swift:6.3
      # The sanitizers turn off address randomization, and inspect their own process.
      options: --security-opt seccomp=unconfined --cap-add SYS_PTRACE
    steps:
      - uses: actions/checkout@v4
        with:
          # A shallow clone can't serve as a package dependency.
          fetch-depth: 0
      - run: git config --global --add safe.directory '*'
      - name: Install the tools and run Scripts/ci
        run: .ci/run --full

  macos:
    runs-on: macos-26
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: swift test
      - run: swift test --configuration release

  oldest-swift:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    container: swift:6.2
    steps:
      - uses: actions/checkout@v4
      - run: swift test
      - run: swift test --configuration release

  ios:
    runs-on: macos-26
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Build each product with the iOS SDK
        run: |
          for scheme in NotifyCore TypedObservers PriorityTasks PubSub; do
            xcodebuild build -scheme "$scheme" -configuration Release -destination generic/platform=iOS
          done
