version: "2"

run:
  build-tags: [browser, replicas]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - dupl
    - errorlint
    - exhaustive
    - gocognit
    - gocritic
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - rowserrcheck
    - sqlclosecheck
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - depguard
  settings:
    depguard:
      # The import direction is cmd, admin -> command -> pipeline -> stage -> compare -> state -> store -> model.
      rules:
        pipeline-knows-no-driver:
          files: ["**/pipeline/**", "!$test"]
          deny:
            - pkg: github.com/fccimport/fccimport/db
            - pkg: github.com/fccimport/fccimport/admin
            - pkg: github.com/ClickHouse
            - pkg: github.com/go-sql-driver
            - pkg: github.com/sijms
            - pkg: github.com/gin-gonic
        only-commands-import-commands:
          files: ["**/pipeline/**", "**/db/**", "!**/pipeline/command/**", "!$test"]
          deny:
            - pkg: github.com/fccimport/fccimport/pipeline/command
        only-commands-import-the-service:
          files: ["**/pipeline/*/**", "**/db/**", "!**/pipeline/command/**", "!$test"]
          deny:
            - pkg: github.com/fccimport/fccimport/pipeline$
        stages-are-above-compare:
          files: ["**/pipeline/*/**", "**/db/**", "!**/pipeline/command/**", "!**/pipeline/stage/**", "!**/pipeline/compare/bulk/**", "!$test"]
          deny:
            - pkg: github.com/fccimport/fccimport/pipeline/stage
        compare-is-above-state:
          files: ["**/pipeline/*/**", "**/db/**", "!**/pipeline/command/**", "!**/pipeline/stage/**", "!**/pipeline/compare/**", "!$test"]
          deny:
            - pkg: github.com/fccimport/fccimport/pipeline/compare
            - pkg: github.com/fccimport/fccimport/pipeline/state
        store-is-above-model:
          files: ["**/pipeline/model/**", "**/pipeline/idrange/**", "**/pipeline/errcode/**", "**/pipeline/retry/**", "**/pipeline/progress/**", "!$test"]
          deny:
            - pkg: github.com/fccimport/fccimport/pipeline/store
    errcheck:
      # Closing what was only read cannot lose anything.
      exclude-functions:
        - (*database/sql.Rows).Close
        - (*database/sql.Conn).Close
        - (*database/sql.DB).Close
        - (github.com/ClickHouse/clickhouse-go/v2/lib/driver.Rows).Close
        - (io.ReadCloser).Close
        - (*io.PipeReader).Close
        - (net.Conn).Close
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 30
    misspell:
      locale: US
      # Released enum and label values.
      ignore-rules: [finalise, finalising]
      mode: restricted
    nolintlint:
      require-explanation: true
      require-specific: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/fccimport/fccimport]
