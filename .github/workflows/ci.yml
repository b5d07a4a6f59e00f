name: ci
on: [push, pull_request]

jobs:
  debian:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      image: debian:12
      options: --init --shm-size 2g
    steps:
      # Without git, checkout would download the files alone, and the lint step lists them with git.
      - run: apt-get update && apt-get install -y --no-install-recommends git ca-certificates
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/cache@v4
        with:
          path: ~/.cache
          key: cache-${{ github.sha }}
          restore-keys: cache-
      - run: .ci/run

  # A newer compiler and SimGrid 4. The tests compare its predictions with those of Debian 12.
  debian-13:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: debian:13
      options: --init --shm-size 2g
    steps:
      - uses: actions/checkout@v4
      - run: ./dev demo
      - run: ./dev test
