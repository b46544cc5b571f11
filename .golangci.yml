version: "2"

run:
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - makezero
    - nilnesserr
    - reassign
    - rowserrcheck
    - unconvert
    - wastedassign
  settings:
    # Each folder may import only those above it here.
    depguard:
      rules:
        support:
          files: ['**/internal/support/**', '!$test']
          <<: &one-way
            list-mode: lax
            deny: [{pkg: roadstream/, desc: imports run one way; see docs/architecture.md}]
          allow: [roadstream/internal/support]
        public:
          files: ['${base-path}/event/**', '${base-path}/rules/**', '!$test']
          <<: *one-way
          allow: [roadstream/internal/support, roadstream/event, roadstream/rules]
        logic:
          files: ['**/internal/logic/**', '!$test']
          <<: *one-way
          allow: [roadstream/event, roadstream/rules, roadstream/internal/support, roadstream/internal/logic]
        clip:
          files: ['**/internal/clip/**', '!$test']
          <<: *one-way
          allow: [roadstream/event, roadstream/rules, roadstream/internal/support, roadstream/internal/logic,
            roadstream/internal/clip]
        watch:
          files: ['**/internal/watch/**', '!$test']
          <<: *one-way
          allow: [roadstream/event, roadstream/rules, roadstream/internal/support, roadstream/internal/logic,
            roadstream/internal/watch]
        media:
          files: ['**/internal/media/**', '!$test']
          <<: *one-way
          allow: [roadstream/event, roadstream/rules, roadstream/internal/support, roadstream/internal/logic,
            roadstream/internal/watch, roadstream/internal/media]
        source:
          files: ['**/internal/source/**', '!$test']
          <<: *one-way
          allow: [roadstream/event, roadstream/rules, roadstream/internal/support, roadstream/internal/media,
            roadstream/internal/source]
        perception:
          files: ['**/internal/perception/**', '!$test']
          <<: *one-way
          allow: [roadstream/event, roadstream/rules, roadstream/internal/support, roadstream/internal/logic,
            roadstream/internal/clip, roadstream/internal/media, roadstream/internal/perception]
        formats:
          files: ['**/internal/formats/**', '!$test']
          <<: *one-way
          allow: [roadstream/event, roadstream/rules, roadstream/internal/support, roadstream/internal/logic,
            roadstream/internal/clip, roadstream/internal/perception, roadstream/internal/formats]
        store:
          files: ['**/internal/store/**', '!$test']
          <<: *one-way
          allow: [roadstream/event, roadstream/rules, roadstream/internal/support, roadstream/internal/logic,
            roadstream/internal/clip, roadstream/internal/watch, roadstream/internal/media/address,
            roadstream/internal/media/footage, roadstream/internal/store]
        review:
          files: ['**/internal/review/**', '!$test']
          <<: *one-way
          allow: [roadstream/event, roadstream/rules, roadstream/internal/support, roadstream/internal/logic,
            roadstream/internal/clip, roadstream/internal/watch, roadstream/internal/media, roadstream/internal/store,
            roadstream/internal/review]
        stages:
          files: ['${base-path}/{ingest,detect,correct,tube,sink}/**', '!$test']
          <<: *one-way
          allow: [roadstream/event, roadstream/rules, roadstream/internal/support, roadstream/internal/logic,
            roadstream/internal/clip, roadstream/internal/watch, roadstream/internal/media, roadstream/internal/source,
            roadstream/internal/perception, roadstream/internal/formats, roadstream/internal/store]
        pipeline:
          files: ['**/internal/pipeline/**', '!$test']
          <<: *one-way
          allow: [roadstream/event, roadstream/rules, roadstream/internal/support, roadstream/internal/logic,
            roadstream/internal/clip, roadstream/internal/watch, roadstream/internal/media, roadstream/internal/source,
            roadstream/internal/perception, roadstream/internal/formats, roadstream/internal/store, roadstream/ingest,
            roadstream/detect, roadstream/correct, roadstream/tube, roadstream/sink, roadstream/internal/pipeline]
    errcheck:
      exclude-functions:
        # These free memory, and always return nil.
        - (*gocv.io/x/gocv.Mat).Close
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
