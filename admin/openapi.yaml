openapi: 3.0.3
info:
  title: fccimport
  version: "1"
  description: >-
    Copies FCC speed and latency results from a legacy database into ClickHouse, exactly once.
    Times are in UTC, days are on the source's calendar, and what is unknown is null. Parameter values may have any letter case.
    A POST or PUT refuses a body, and any parameter that is unknown, repeated or malformed.
security:
  - {token: [], scope: []}
paths:
  /FCC/admin/legacy-import/start:
    post:
      operationId: start
      summary: Open the next pass, or resume an unfinished one
      description: >-
        Imports in the background, speed first. Only `fccimport undo` removes imported rows.
        It waits up to 45 seconds for an idle ClickHouse service to resume.
        Fleets are resolved against the source's current device table,
        so a device's model is today's, not the one it had at test time.
      parameters:
        - $ref: "#/components/parameters/kind"
        - name: before
          in: query
          description: Lowers the cutoff to the midnight that begins this day in the source's zone. It never raises it.
          schema: {type: string, format: date}
        - name: acceptLoss
          in: query
          description: Lets an unfinished pass continue although ClickHouse has lost rows. Start a backfill afterward.
          schema: {type: boolean, default: false}
        - &acceptViewsChange
          name: acceptViewsChange
          in: query
          description: Records that the views file differs from the one through which the stored rows were read. Without it such a start is refused.
          schema: {type: boolean, default: false}
        - &expectedRevision
          name: expectedRevision
          in: query
          description: Requires kind. Unless the kind's status still has this revision, the request is refused with the code STATE_CHANGED.
          schema: {type: integer, format: int64, minimum: 0}
      responses: &started
        "202": {$ref: "#/components/responses/Status"}
        "400": &malformed {$ref: "#/components/responses/Malformed"}
        "401": &unauthorized {$ref: "#/components/responses/Unauthorized"}
        "403": &forbidden {$ref: "#/components/responses/Forbidden"}
        "409": {$ref: "#/components/responses/Conflict"}
        "503": &unavailable {$ref: "#/components/responses/Unavailable"}
  /FCC/admin/legacy-import/backfill:
    post:
      operationId: backfill
      summary: Import the backlog, the rows below the watermark that are missing from ClickHouse
      description: The rows are numbered on from their window's highest iteration. Neither watermark moves.
      parameters:
        - $ref: "#/components/parameters/kind"
        - name: acceptLoss
          in: query
          description: Refills rows that ClickHouse has lost. Without it such a backfill fails, because the URL may name another database.
          schema: {type: boolean, default: false}
        - *acceptViewsChange
        - *expectedRevision
      responses: *started
  /FCC/admin/legacy-import/stop:
    post:
      operationId: stop
      summary: Stop after the current batch, on whichever instance is importing
      parameters:
        - $ref: "#/components/parameters/kind"
        - name: expectedPassId
          in: query
          description: Requires kind. Unless this is the kind's current pass, the request is refused with the code STATE_CHANGED.
          schema: {type: integer, format: int64, minimum: 0}
      responses:
        "409": {$ref: "#/components/responses/Conflict"}
        "202": {$ref: "#/components/responses/Status"}
        "400": *malformed
        "401": *unauthorized
        "403": *forbidden
        "503": *unavailable
  /FCC/admin/legacy-import/throttle:
    put:
      operationId: throttle
      summary: Pause or limit the reading of the source's results, in every command
      description: It needs at least one parameter, leaves the other as it is, and lasts until it is changed again.
      parameters:
        - name: paused
          in: query
          description: A pause keeps the claim and what has been read, and holds no query open.
          schema: {type: boolean}
        - name: maxRowsPerSecond
          in: query
          description: A number from 1, unlimited, or default for each process's own FCC_MAX_ROWS_PER_SECOND.
          schema: {type: string, example: "5000"}
      responses:
        "200": {$ref: "#/components/responses/Status"}
        "400": *malformed
        "401": *unauthorized
        "403": *forbidden
        "503": *unavailable
  /FCC/admin/legacy-import/status:
    get:
      operationId: status
      summary: The status of each kind. Needs only the control database
      parameters: [$ref: "#/components/parameters/kind"]
      responses:
        "200": {$ref: "#/components/responses/Status"}
        "400": *malformed
        "401": *unauthorized
        "403": *forbidden
        "503": *unavailable
  /FCC/admin/legacy-import/passes:
    get:
      operationId: listPasses
      summary: The history of passes, newest first
      parameters: [$ref: "#/components/parameters/kind", $ref: "#/components/parameters/limit", $ref: "#/components/parameters/offset"]
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: {type: object, required: [items], properties: {items: {type: array, items: {$ref: "#/components/schemas/Pass"}}}}
        "400": *malformed
        "401": *unauthorized
        "403": *forbidden
        "503": *unavailable
  /FCC/admin/legacy-import/exceptions:
    get:
      operationId: listExceptions
      summary: The exceptions, withdrawn ones too, newest first
      parameters: [$ref: "#/components/parameters/kind", $ref: "#/components/parameters/limit", $ref: "#/components/parameters/offset"]
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: {type: object, required: [items], properties: {items: {type: array, items: {$ref: "#/components/schemas/Exception"}}}}
        "400": *malformed
        "401": *unauthorized
        "403": *forbidden
        "503": *unavailable
  /FCC/admin/legacy-import/campaigns:
    get:
      operationId: listCampaigns
      summary: The imported campaigns that the caller may see, in id order
      parameters:
        - name: q
          in: query
          description: Words, in any letter case. Each must be part of displayName, or the whole kind, id or legacyUgId.
          schema: {type: string, maxLength: 200}
        - $ref: "#/components/parameters/domains"
        - $ref: "#/components/parameters/kind"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Campaign"}}
                  total: {type: integer, format: int64, description: The matching campaigns on all pages.}
        "400": *malformed
        "401": *unauthorized
        "403": *forbidden
        "503": *unavailable
  /FCC/admin/legacy-import/campaigns/{id}:
    get:
      operationId: getCampaign
      summary: One campaign
      parameters: [$ref: "#/components/parameters/id", $ref: "#/components/parameters/domains", $ref: "#/components/parameters/kind"]
      responses:
        "200":
          description: The campaign.
          content: {application/json: {schema: {$ref: "#/components/schemas/Campaign"}}}
        "400": *malformed
        "401": *unauthorized
        "403": *forbidden
        "404": &notFound {$ref: "#/components/responses/NotFound"}
        "503": *unavailable
  /FCC/admin/legacy-import/campaigns/{id}/runs:
    get:
      operationId: listRuns
      summary: A campaign's activations, earliest first
      parameters: &underCampaign
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/domains"
        - $ref: "#/components/parameters/kind"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: {type: object, required: [items], properties: {items: {type: array, items: {$ref: "#/components/schemas/Activation"}}}}
        "400": *malformed
        "401": *unauthorized
        "403": *forbidden
        "404": *notFound
        "503": *unavailable
  /FCC/admin/legacy-import/campaigns/{id}/backlog:
    get:
      operationId: listBacklogDays
      summary: The days on which a window of the campaign begins that had backlog rows at the last scan
      description: Beyond 5,000 ranges in all campaigns, a campaign's ranges are merged into one.
      parameters: [$ref: "#/components/parameters/id", $ref: "#/components/parameters/domains", $ref: "#/components/parameters/kind"]
      responses:
        "200":
          description: All ranges, earliest first.
          content:
            application/json:
              schema:
                type: object
                required: [items]
                properties:
                  items:
                    type: array
                    items:
                      type: object
                      required: [firstDay, lastDay]
                      properties: {firstDay: {type: string, format: date}, lastDay: {type: string, format: date}}
        "400": *malformed
        "401": *unauthorized
        "403": *forbidden
        "404": *notFound
        "503": *unavailable
  /FCC/admin/legacy-import/campaigns/{id}/devices:
    get:
      operationId: listDevices
      summary: A campaign's fleet, in cpeId order
      parameters: *underCampaign
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: {type: object, required: [items], properties: {items: {type: array, items: {$ref: "#/components/schemas/Device"}}}}
        "400": *malformed
        "401": *unauthorized
        "403": *forbidden
        "404": *notFound
        "503": *unavailable
  /healthz:
    get: {operationId: health, summary: The process is alive, security: [], responses: {"200": {$ref: "#/components/responses/Text"}}}
  /readyz:
    get:
      operationId: readiness
      summary: All three databases answer and are migrated
      description: One answer serves all callers for a second. The cause of a 503 is named only to a caller with the token and the scope ALL.
      security: []
      responses: {"200": {$ref: "#/components/responses/Text"}, "503": *unavailable}
  /metrics:
    get: {operationId: metrics, summary: Counts for Prometheus, security: [], responses: {"200": {$ref: "#/components/responses/Text"}}}
  /openapi.yaml:
    get: {operationId: openapi, summary: This document, security: [], responses: {"200": {description: OK., content: {application/yaml: {}}}}}
  /:
    get: {operationId: page, summary: The web page, security: [], responses: {"200": {description: It holds no data., content: {text/html: {}}}}}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: The value of FCC_ADMIN_TOKEN.}
    scope:
      type: apiKey
      in: header
      name: X-FT-Domain-Scope
      description: ALL may do everything. LIST may only read the campaigns of the domains in X-FT-Domain-Ids.
  parameters:
    id: {name: id, in: path, required: true, schema: {type: integer, format: int64}}
    kind: {name: kind, in: query, description: Narrows the call to one kind., schema: {$ref: "#/components/schemas/Kind"}}
    limit: {name: limit, in: query, description: A shorter page is the last., schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    offset: {name: offset, in: query, schema: {type: integer, minimum: 0, maximum: 2147483647, default: 0}}
    domains:
      name: X-FT-Domain-Ids
      in: header
      description: The domains of a LIST caller. 0 and -1, the super domain, are ignored. An empty list selects nothing.
      schema: {type: array, maxItems: 1000, items: {type: integer, format: int64}}
  responses:
    Text: {description: OK., content: {text/plain: {}}}
    Status: {description: The status., content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}}
    Malformed:
      description: A parameter or X-FT-Domain-Ids is malformed.
      content: &problem {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Unauthorized: {description: The token is missing or wrong., content: *problem}
    Forbidden: {description: "The scope is missing or too narrow, or starts are disabled.", content: *problem}
    NotFound: {description: "There is no such campaign, or it is another domain's.", content: *problem}
    Conflict: {description: "Nothing was claimed: a pass is running, an undo is unfinished, the state is not the expected one, or the request contradicts an unfinished pass or how dates are read.", content: *problem}
    Unavailable: {description: A database is down or not migrated., content: *problem}
  schemas:
    Kind: {type: string, enum: [SPEED, LATENCY]}
    State:
      type: string
      enum: [IDLE, RUNNING, COMPLETED, FAILED]
      description: IDLE is never started, or interrupted. FAILED requires operator action. A start resumes both.
    DisplayState:
      type: string
      enum: [NOT_STARTED, STARTING, QUEUED, RUNNING, WAITING, STOPPING, UNRESPONSIVE, STALE, INTERRUPTED, FAILED, UNDOING, UNDO_UNFINISHED, UNDONE,
        VERIFYING, NOT_EXACT, ARCHIVE_FAILED, BACKLOG, UNVERIFIED, COMPLETED]
      description: >-
        The state that the page, the metrics and the commands show. From VERIFYING on, the last pass has completed, and the first
        that applies is given. Only a pass can be UNDONE.
    TaskSummary:
      type: object
      description: >-
        The verifications, or the updates of the archive, of one kind. last is the last one that ended.
        failure is the last failure after which none with at least its scope has succeeded.
      required: [running, last, lastSuccess, failure]
      properties:
        running: &task {$ref: "#/components/schemas/Task"}
        last: *task
        lastSuccess: *task
        failure: *task
    Task:
      type: object
      nullable: true
      required: [outcome, startedAt, finishedAt, detail, fromDay, beforeDay, legacyUgId, passIds, withoutSource]
      properties:
        outcome:
          type: string
          enum: [RUNNING, SUCCEEDED, FAILED, ABORTED]
          description: A verification has FAILED if it is not exact. ABORTED means an error, an interruption, or no heartbeat for 15 seconds.
        startedAt: {type: string, format: date-time}
        finishedAt: {type: string, format: date-time, nullable: true}
        detail: {type: string, nullable: true}
        fromDay: {type: string, format: date, nullable: true}
        beforeDay: {type: string, format: date, nullable: true}
        legacyUgId: {type: integer, format: int64, nullable: true}
        passIds: {type: array, items: {type: integer, format: int64}, description: Empty for all passes.}
        withoutSource: {type: boolean, description: ClickHouse was compared only with a baseline report.}
    ErrorValues:
      type: object
      description: The values of an error code. Each is absent unless the code sets it.
      properties:
        kind: {type: string}
        passId: {type: integer, format: int64}
        ids: {type: array, items: {type: integer, format: int64}}
        count: {type: integer, format: int64}
        expectedCount: {type: integer, format: int64}
        name: {type: string}
    Problem:
      type: object
      required: [type, title, status, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string, description: The cause and its fix.}
        code: {type: string, description: "The error code, if the cause has one, such as IMPORT_RUNNING."}
        values: {$ref: "#/components/schemas/ErrorValues"}
        message: {type: string, description: With a code; the cause alone.}
        fix: {type: string, description: With a code; the fix alone.}
    Status:
      type: object
      required: [enabled, imports]
      properties:
        enabled: {type: boolean, description: Whether this server starts passes.}
        claimed: {type: array, items: {$ref: "#/components/schemas/Kind"}, description: The kinds that a start or backfill claimed.}
        imports:
          type: array
          items: {$ref: "#/components/schemas/Import"}
          description: One per kind. Empty only if the control database failed just after a start succeeded.
        throttle:
          type: object
          description: Absent only if imports is empty.
          required: [paused, maxRowsPerSecond]
          properties:
            paused: {type: boolean}
            maxRowsPerSecond: {type: integer, format: int64, nullable: true, description: 0 is unlimited. Null leaves it to each process's own setting.}
            configuredMaxRowsPerSecond: {type: integer, format: int64, description: This server's own setting. 0 is unlimited.}
    Import:
      type: object
      required: [kind, state, phase, passId, backfill, startedAt, heartbeatAt, finishedAt, cutoff, watermarkStartedBefore, watermarkResultId,
        pendingResultId, cursor, stale, stopRequested, totalRowEstimate, rowsPerSecond, etaSeconds, lastError, warnings, totals,
        rowsImported, rowsSkipped, rowsLateSkipped, tierParseFailed, bytesOverflowCount, devicesUnresolved, zone, cutoffDay, watermarkDay,
        unfinished, cutoffFixed, undoUnfinished, needsAcceptLoss, errorCode, errorValues, rowsStored, rowsOwed, rowsOwedWaiting, rowsExcepted, phaseRows, phaseRowsTotal,
        waitingFor, lastProgressAt, silentSince, claimExpiresAt, workedSeconds, sourceNewestAt, displayState, revision, verification, archive,
        errorMessage, errorFix, needsAcceptViewsChange, backlogRowsUnstorable, configuredMaxRowsPerSecond]
      properties:
        kind: {$ref: "#/components/schemas/Kind"}
        state: {$ref: "#/components/schemas/State"}
        displayState: {$ref: "#/components/schemas/DisplayState"}
        revision: {type: integer, format: int64, description: "Increases with each change of the import state, such as a start, a batch or an exception."}
        verification: {$ref: "#/components/schemas/TaskSummary"}
        archive: {$ref: "#/components/schemas/TaskSummary"}
        phase: {type: string, nullable: true, enum: [WAITING, SETTLING, SURVEYING, COPYING, FINALISING, UNDOING, null]}
        passId: &optionalNumber {type: integer, format: int64, nullable: true}
        backfill: {type: boolean}
        startedAt: &optionalTime {type: string, format: date-time, nullable: true}
        heartbeatAt: *optionalTime
        finishedAt: *optionalTime
        cutoff: {type: string, format: date-time, nullable: true, description: The pass covers results that started before this.}
        watermarkStartedBefore: {type: string, format: date-time, nullable: true, description: "Every result that started before this is imported, late rows aside."}
        watermarkResultId: {type: integer, format: int64, nullable: true, description: A row below the watermark with a higher id is late.}
        pendingResultId: {type: integer, format: int64, nullable: true, description: The lowest id of a batch that may or may not be stored.}
        cursor:
          type: object
          nullable: true
          description: The last row that an unfinished pass has committed.
          required: [startSecond, resultId]
          properties: {startSecond: &time {type: string, format: date-time}, resultId: &number {type: integer, format: int64}}
        stale: {type: boolean, description: "RUNNING, but its holder has sent no heartbeat for FCC_STALE_AFTER. A start takes it over."}
        stopRequested: {type: boolean}
        totalRowEstimate: {type: integer, format: int64, nullable: true, description: Only a denominator for progress.}
        rowsPerSecond: {type: integer, format: int64, nullable: true, description: Over the last seconds. Null when the holder is unresponsive.}
        etaSeconds: {type: integer, format: int64, nullable: true, description: Until the phase ends.}
        zone: {type: string, description: The IANA zone of the source's clock.}
        cutoffDay: &optionalDay {type: string, format: date, nullable: true}
        watermarkDay: {type: string, format: date, nullable: true, description: The first day that is not imported.}
        unfinished: {type: boolean, description: "The next start resumes the pass with its id and cutoff, or the next backfill if it is one."}
        cutoffFixed: {type: boolean, description: "The unfinished pass has written rows, so another cutoff or type of pass is refused."}
        undoUnfinished: {type: boolean, description: Starts are refused until `fccimport undo` has finished.}
        needsAcceptViewsChange: {type: boolean, description: This server's views file differs from the one through which the stored rows were read.}
        backlogRowsUnstorable: {type: integer, format: int64, description: Backlog rows that could not be stored at the last scan. They fail a backfill.}
        configuredMaxRowsPerSecond: {type: integer, format: int64, nullable: true, description: The running holder's own setting. 0 is unlimited.}
        errorMessage: {type: string, nullable: true, description: lastError without its fix.}
        errorFix: {type: string, nullable: true, description: The fix for errorCode.}
        errorCode: {type: string, nullable: true, description: "The code of lastError, such as ROWS_LOST."}
        errorValues: {$ref: "#/components/schemas/ErrorValues"}
        undoFromPassId: {type: integer, format: int64, description: The first pass that an unfinished undo reverts. Otherwise absent.}
        needsAcceptLoss: {type: boolean, description: The last attempt failed because ClickHouse holds too few rows.}
        rowsStored: {type: integer, format: int64, description: Imported rows that ClickHouse should hold.}
        rowsOwed: {type: integer, format: int64, nullable: true, description: The backlog. Rows below the watermark that are missing from ClickHouse; null until first counted.}
        rowsOwedWaiting: {type: integer, format: int64, nullable: true, description: Those that a backfill cannot import until a later pass closes their window.}
        rowsExcepted: {type: integer, format: int64, description: Rows that an exception excludes. They are not in the backlog.}
        phaseRows: {type: integer, format: int64, nullable: true, description: "Rows read during the scan (SURVEYING), or stored while COPYING."}
        phaseRowsTotal: {type: integer, format: int64, nullable: true, description: An estimate of what phaseRows will reach.}
        waitingFor: {type: string, nullable: true, description: A sentence on why there is no progress.}
        lastProgressAt: *optionalTime
        silentSince: {type: string, format: date-time, nullable: true, description: Set once a running holder has missed its heartbeats for a few seconds.}
        claimExpiresAt: {type: string, format: date-time, nullable: true, description: When a start can take over from an unresponsive holder.}
        workedSeconds: &workedSeconds {type: number, nullable: true, description: The length of the pass without the time between its attempts.}
        sourceNewestAt: {type: string, format: date-time, nullable: true, description: The source's newest result at the last scan.}
        lastError: &optionalText {type: string, nullable: true}
        warnings: &texts {type: array, items: {type: string}}
        rowsImported: {type: integer, format: int64, description: Rows written to ClickHouse.}
        rowsSkipped: {type: integer, format: int64, description: Rows of an interrupted batch that were stored and were not sent again.}
        rowsLateSkipped: {type: integer, format: int64, description: Rows that the pass found newly below the watermark. They may have been backfilled since.}
        tierParseFailed: {type: integer, format: int64, description: Rows imported with an unreadable or out-of-range tier.}
        bytesOverflowCount: {type: integer, format: int64, description: Rows imported with null total_bytes because the counter overflowed.}
        devicesUnresolved: {type: integer, format: int64, description: Serials omitted from a fleet because the source no longer has them.}
        totals:
          type: object
          description: The counters over all passes that were not undone. An unknown device counts once.
          required: [rowsImported, rowsSkipped, rowsLateSkipped, tierParseFailed, bytesOverflowCount, devicesUnresolved, rowsBackfilled]
          properties:
            rowsImported: *number
            rowsSkipped: *number
            rowsLateSkipped: *number
            tierParseFailed: *number
            bytesOverflowCount: *number
            devicesUnresolved: *number
            rowsBackfilled: *number
    Pass:
      type: object
      required: [id, kind, backfill, outcome, displayState, zone, from, cutoff, ceiling, startedAt, finishedAt, attempts, rowsLost, warnings, lastError,
        toolVersion, sqlHash, rowsImported, rowsSkipped, rowsLateSkipped, tierParseFailed, bytesOverflowCount, devicesUnresolved,
        fromDay, cutoffDay, rowsOwed, rowsOwedWaiting, workedSeconds, silentSince, viewsHash, undoneAt, undoneBy, undoReason, login, undoLogin]
      properties:
        id: *number
        kind: {$ref: "#/components/schemas/Kind"}
        backfill: {type: boolean}
        outcome: {$ref: "#/components/schemas/State"}
        displayState: {$ref: "#/components/schemas/DisplayState"}
        zone: {type: string}
        from: {type: string, format: date-time, nullable: true, description: Null for a pass that covers all earlier time.}
        cutoff: *optionalTime
        ceiling: {type: integer, format: int64, nullable: true, description: The maximum source id that the pass covers.}
        startedAt: *time
        finishedAt: *optionalTime
        attempts: *number
        rowsImported: *number
        rowsSkipped: *number
        rowsLateSkipped: *number
        tierParseFailed: *number
        bytesOverflowCount: *number
        devicesUnresolved: *number
        rowsLost: {type: integer, format: int64, description: Rows that were missing from ClickHouse and accepted as such.}
        warnings: *texts
        lastError: *optionalText
        toolVersion: {type: string}
        sqlHash: {type: string, description: A hash of the SQL that ran.}
        fromDay: *optionalDay
        cutoffDay: *optionalDay
        rowsOwed: {type: integer, format: int64, nullable: true, description: The backlog at the end of the pass.}
        rowsOwedWaiting: *optionalNumber
        workedSeconds: *workedSeconds
        silentSince: *optionalTime
        viewsHash: {type: string, nullable: true, description: The SHA-256 of the views file that the pass read through.}
        undoneAt: *optionalTime
        undoneBy: *optionalText
        undoReason: *optionalText
        login: &login
          type: object
          nullable: true
          description: The operating system's and the control database's login of the process that wrote the record. Null if an earlier version did.
          required: [os, database]
          properties: {os: {type: string}, database: {type: string}}
        undoLogin: *login
    Exception:
      type: object
      required: [id, kind, resultId, type, detail, added, withdrawn]
      properties:
        id: *number
        kind: {$ref: "#/components/schemas/Kind"}
        resultId: *number
        type:
          type: string
          enum: [LEFT_OUT, DIFFERENCE_ACCEPTED]
          description: A row that is excluded from the import and the backlog; or a stored row whose difference from the source is accepted.
        detail: {type: string, description: What was wrong with the row.}
        added:
          type: object
          required: [by, at, reason, login]
          properties: &signature {by: {type: string}, at: *time, reason: {type: string}, login: *login}
        withdrawn: {type: object, nullable: true, description: Null while the exception is active., required: [by, at, reason, login], properties: *signature}
    Campaign:
      type: object
      required: [id, legacyUgId, kind, name, displayName, domainId, durationSeconds, windowTime]
      properties:
        id: *number
        legacyUgId: *number
        kind: {$ref: "#/components/schemas/Kind"}
        name: {type: string, nullable: true, description: Null if the update group was deleted.}
        displayName: {type: string, description: "The name, or 'Unnamed group' and legacyUgId."}
        domainId: {type: integer, format: int64, description: 0 is the super domain.}
        durationSeconds: *optionalNumber
        windowTime: {type: string, example: "18:00:00", description: When each day's window begins on the source's clock.}
    Activation:
      type: object
      description: An activation, the record of one window. startedAt, finishedAt and deviceCount are null until a completed pass has covered the whole window.
      required: [id, campaignId, domainId, day, windowStartAt, windowEndAt, startedAt, finishedAt, deviceCount]
      properties:
        id: *number
        campaignId: *number
        domainId: *number
        day: {type: string, format: date, description: The day on which the window begins.}
        windowStartAt: *time
        windowEndAt: *time
        startedAt: *optionalTime
        finishedAt: *optionalTime
        deviceCount: *optionalNumber
    Device:
      type: object
      description: The manufacturer and model are those at the time of the import.
      required: [cpeId, serial, manufacturer, model]
      properties: {cpeId: *number, serial: {type: string}, manufacturer: *optionalText, model: *optionalText}
