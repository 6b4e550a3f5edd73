version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, unconvert, copyloopvar, intrange]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
