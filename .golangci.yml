version: "2"

linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - lll
    - misspell # with no locale, so British spelling passes
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    errcheck:
      # Messages and in-memory text. A writer that can lose results is
      # buffered, and its Flush or Close is checked.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    gocritic:
      disabled-checks:
        - captLocal # matrices and the horizon T keep their usual capitals
    lll:
      line-length: 120
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      - linters: [errcheck] # A deferred Close is for a file that was only read.
        source: '^\s*defer \w+\.Close\(\)$'

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-parallel-runners: true
