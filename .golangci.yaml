version: "2"
run:
  timeout: 40m
linters:
  default: standard
  enable: [errorlint, gocritic, lll, misspell, revive, unconvert, unparam]
  settings:
    lll: {line-length: 140, tab-width: 4}
  exclusions:
    rules:
      # A scene is easier to compare with its neighbours on one line.
      - {path: _test\.go, linters: [lll]}
      # For the same reason, the tests of checks import their harness with a dot.
      - {path: internal/checks/.*_test\.go, linters: [revive], text: dot-imports}
formatters:
  enable: [gci, gofumpt]
  settings:
    gci:
      sections: [standard, default, prefix(kubectl-vks)]
    gofumpt: {module-path: kubectl-vks}
