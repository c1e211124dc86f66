version: "2"
run:
  timeout: 40m
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, revive, unconvert, unparam]
formatters:
  enable: [gofmt]
