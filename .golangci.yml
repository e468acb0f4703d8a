version: "2"
run:
  allow-serial-runners: true
linters:
  default: standard
  enable: [depguard, errorlint, misspell, nolintlint, revive, rowserrcheck, unconvert, unparam, usetesting]
  exclusions:
    generated: strict
    presets: [std-error-handling]
    rules:
      # Stored items, keys and pages are s2 blocks of up to 64 MiB. Its successor's blocks stop at 8 MiB.
      - {linters: [staticcheck], text: "S2 is superseded"}
  settings:
    misspell:
      ignore-rules: [cancelled, cancelling, initialise, finalise]
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # The layers of docs/architecture.md. Each may import itself and those before it.
      # Tests are free, so that they can use the whole engine.
      rules:
        plain-types:
          files: ["**/model/*.go", "**/migrations/*.go", "!$test"]
          deny: [{pkg: trawl.example/trawl, desc: plain types import nothing of ours}]
        model:
          files: ["**/model/*/**", "!$test"]
          deny:
            - {pkg: trawl.example/trawl/jobs, desc: that is a later layer}
            - {pkg: trawl.example/trawl/exporter, desc: that is a later layer}
        steps:
          files: ["**/jobs/fetch/**", "**/jobs/frontier/**", "**/jobs/script/**", "**/jobs/timetext/**", "**/exporter/*/**", "!$test"]
          deny:
            - {pkg: trawl.example/trawl/jobs/extract, desc: that is a later layer}
            - {pkg: trawl.example/trawl/jobs/pipeline, desc: that is a later layer}
            - {pkg: trawl.example/trawl/exporter$, desc: that is a later layer}
        before-the-engine:
          files: ["**/jobs/*/**", "**/exporter/**", "!**/jobs/crawl/**", "!**/jobs/cli/**", "!$test"]
          deny: [{pkg: trawl.example/trawl/jobs/crawl, desc: that is a later layer}]
        engine:
          files: ["**/jobs/*/**", "**/exporter/**", "**/model/**", "!**/jobs/cli/**", "!**/jobs/jobstest/**", "!$test"]
          deny:
            - {pkg: trawl.example/trawl/jobs$, desc: that is a later layer}
            - {pkg: github.com/riverqueue, desc: only package jobs knows the queue}
        before-output:
          files: ["**/jobs/**", "**/exporter/**", "**/model/**", "!**/jobs/cli/**", "!$test"]
          deny:
            - {pkg: trawl.example/trawl/jobs/cli, desc: that is a later layer}
            - {pkg: trawl.example/trawl/templates, desc: that is a later layer}
            - {pkg: trawl.example/trawl/static, desc: that is a later layer}
        before-web:
          files: ["**/jobs/**", "**/exporter/**", "**/model/**", "**/templates/**", "**/static/**", "!$test"]
          deny:
            - {pkg: trawl.example/trawl/web, desc: that is a later layer}
            - {pkg: github.com/labstack/echo, desc: only package web knows Echo}
        queries:
          files: ["$all", "!**/model/store/**"]
          deny: [{pkg: gorm.io, desc: every query is in model/store}]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [trawl.example/trawl]
