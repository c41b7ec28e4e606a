# This workflow has never run. It holds no token: the owner of the project on PyPI must first name
# this file and the environment pypi there as a trusted publisher.
name: Publish the wheel

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip wheel --no-deps --wheel-dir dist .
      - name: Check that the tag names this version
        run: test -f "dist/koikoi-${GITHUB_REF_NAME#v}-py3-none-any.whl"
      - run: bash .ci/run
      - uses: actions/upload-artifact@v4
        with:
          name: wheel
          path: dist/

  # A job of its own, so that no code of the build or the tests can publish.
  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: wheel
          path: dist/
      - uses: pypa/gh-action-pypi-publish@release/v1
