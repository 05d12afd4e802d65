version: "3"

tasks:
  generate:
    desc: Compile the MySQL queries with sqlc
    cmds: [go tool sqlc generate]

  check:
    desc: Lint, vet, and make sure that the generated code is current
    cmds:
      - go run -ldflags "-s -w" github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0 run
      - go vet ./...
      - go tool sqlc diff
      - go mod tidy -diff
      - task: check:javascript

  check:javascript:
    desc: Lint and type-check the JavaScript, apart from the files that .ci/javascript/tsconfig.json excludes
    cmds:
      - npm ci --prefix .ci/javascript --ignore-scripts --no-audit --no-fund
      - .ci/javascript/node_modules/.bin/eslint --config .ci/javascript/eslint.config.js --max-warnings 0 .
      - .ci/javascript/node_modules/.bin/tsc --checkJs --project .ci/javascript

  test:
    desc: Run the tests, on real servers
    cmds: [go test ./...]

  test:race:
    desc: Run the pipeline, a short simulation and the ClickHouse pool under the race detector
    # The tag spares building a large codec of Gin's that nothing uses. The tests that are left out
    # run the same code as the others, only to count its reads or to see it fail without a guard.
    cmds:
      - go test -race -short -vet off -tags nomsgpack -skip 'FailWithout|WorkFollows' ./pipeline/... ./dev/sim
      - go test -race -vet off -tags nomsgpack -run 'TestPool(Gives|Fails|Discards)' ./db/clickhouse

  test:replicas:
    desc: Run the replica suite and its kill test on the three ClickHouse replicas that `go doc ./dev/replicas` describes
    cmds: ["go test -tags replicas -count 1 -timeout 2h ./dev/replicas {{.CLI_ARGS}}"]

  test:browser:
    desc: Test the web page and the printed report in headless Chromium
    cmds: ["go test -tags browser ./admin/... ./dev/e2e -run TestPage {{.CLI_ARGS}}"]

  test:alerts:
    desc: Make each sample alert fire, with Prometheus's promtool
    cmds: [promtool test rules dev/packaging/testdata/alerts_test.yml]

  test:units:
    desc: Check the systemd units with systemd-analyze, which starts nothing
    cmds: [dev/packaging/testdata/verify_units.sh]

  test:oldest:
    desc: A short round on MySQL 5.7, with a latin1 source and ClickHouse over HTTP
    env: { FCC_TEST_MYSQL: "5.7", FCC_TEST_CHARSET: latin1, FCC_TEST_CLICKHOUSE_PROTOCOL: http }
    cmds:
      - go test -count 1 ./db/mysql
      - go test -count 1 ./dev/e2e -run 'Iterations|Serials|Mapping|Anchors|Unreadable|Late|LostReply|Grants|Views|Instant|Installation'

  test:matrix:
    desc: Run the adapter and end-to-end tests on every MySQL and character set, and both protocols
    cmds:
      - for:
          - 8.4 utf8mb4 native
          - 8.4 utf8mb3 http
          - 8.4 latin1 native
          - 9 utf8mb4 http
          - 8.0 utf8mb4 native
          - 5.7 utf8mb4 http
          - 5.7 utf8mb3 native
          - 5.7 latin1 http
          - mariadb utf8mb4 http
          - mariadb utf8mb3 native
          - mariadb latin1 http
        cmd: >-
          set -- {{.ITEM}};
          FCC_TEST_MYSQL=$1 FCC_TEST_CHARSET=$2 FCC_TEST_CLICKHOUSE_PROTOCOL=$3 go test -count 1 -timeout 30m ./db/mysql ./dev/e2e

  soak:
    desc: Kill the real binary 1,000 times, and simulate 200,000 schedules of faults
    cmds:
      - go test -count 1 -timeout 2h ./dev/e2e -run Kills -kills 1000
      - go test -count 1 -timeout 2h ./dev/sim -run 'Schedules$' -schedules 200000 -v

  fuzz:
    desc: Fuzz the parsers of tiers, cron expressions, URLs, numbers and views for a minute each
    cmds:
      - go test ./pipeline/stage/convert -run '^$' -fuzz FuzzSpeedTier -fuzztime 1m
      - go test ./pipeline/model -run '^$' -fuzz FuzzWindowTime -fuzztime 1m
      - go test ./db/internal/dburl -run '^$' -fuzz FuzzParse -fuzztime 1m
      - go test ./db/internal/resultrows -run '^$' -fuzz FuzzNumber -fuzztime 1m
      - go test ./pipeline/views -run '^$' -fuzz FuzzRead -fuzztime 1m

  demo:
    desc: Import a million generated rows; add -- --keep to look around
    cmds: ["go run ./dev demo {{.CLI_ARGS}}"]

  bench:
    desc: Time the import against its rivals
    cmds: ["go run ./dev bench {{.CLI_ARGS}}"]

  build:
    desc: Build bin/fccimport
    env: { CGO_ENABLED: "0" }
    cmds: [go build -trimpath -o bin/ ./cmd/fccimport]

  release:
    desc: Build archives for Linux and macOS, container images and checksums into dist/
    cmds: [go run ./dev/release]
