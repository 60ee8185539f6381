version: "2"

run:
  allow-serial-runners: true

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable: [depguard, errorlint, misspell, nolintlint, revive, unconvert]
  settings:
    # Imports point down the list in docs/architecture.md.
    depguard:
      rules:
        runners:
          files: ["${base-path}/runners/**", "!$test", "!**/*test/**"]
          deny:
            - pkg: github.com/sheaf/sheaf/cli
        pipelines:
          files: ["${base-path}/pipelines/**", "!$test", "!**/*test/**"]
          deny:
            - pkg: github.com/sheaf/sheaf/cli
            - pkg: github.com/sheaf/sheaf/runners
        transforms:
          files: ["${base-path}/transforms/**", "!$test", "!**/*test/**"]
          deny:
            - pkg: github.com/sheaf/sheaf/cli
            - pkg: github.com/sheaf/sheaf/runners
            - pkg: github.com/sheaf/sheaf/pipelines
        join:
          files: ["${base-path}/join/**", "!$test", "!**/*test/**"]
          deny:
            - pkg: github.com/sheaf/sheaf/cli
            - pkg: github.com/sheaf/sheaf/runners
            - pkg: github.com/sheaf/sheaf/pipelines
            - pkg: github.com/sheaf/sheaf/transforms
            - pkg: github.com/sheaf/sheaf/io/kiji
            - pkg: github.com/sheaf/sheaf/io/rdf
            - pkg: github.com/sheaf/sheaf/io/table
        io-kiji:
          files: ["${base-path}/io/kiji/**", "!$test", "!**/*test/**"]
          deny:
            - pkg: github.com/sheaf/sheaf/cli
            - pkg: github.com/sheaf/sheaf/runners
            - pkg: github.com/sheaf/sheaf/pipelines
            - pkg: github.com/sheaf/sheaf/transforms
            - pkg: github.com/sheaf/sheaf/join
        io-rdf-rya:
          files: ["${base-path}/io/rdf/rya/**", "!$test", "!**/*test/**"]
          deny:
            - pkg: github.com/sheaf/sheaf/cli
            - pkg: github.com/sheaf/sheaf/runners
            - pkg: github.com/sheaf/sheaf/pipelines
            - pkg: github.com/sheaf/sheaf/transforms
            - pkg: github.com/sheaf/sheaf/join
            - pkg: github.com/sheaf/sheaf/io/kiji
        io-rdf:
          files: ["${base-path}/io/rdf/**", "!$test", "!**/io/rdf/rya/**", "!**/*test/**"]
          deny:
            - pkg: github.com/sheaf/sheaf/cli
            - pkg: github.com/sheaf/sheaf/runners
            - pkg: github.com/sheaf/sheaf/pipelines
            - pkg: github.com/sheaf/sheaf/transforms
            - pkg: github.com/sheaf/sheaf/join
            - pkg: github.com/sheaf/sheaf/io/kiji
            - pkg: github.com/sheaf/sheaf/io/rdf/rya
        io-table:
          files: ["${base-path}/io/table/**", "!$test", "!**/*test/**"]
          deny:
            - pkg: github.com/sheaf/sheaf/cli
            - pkg: github.com/sheaf/sheaf/runners
            - pkg: github.com/sheaf/sheaf/pipelines
            - pkg: github.com/sheaf/sheaf/transforms
            - pkg: github.com/sheaf/sheaf/join
            - pkg: github.com/sheaf/sheaf/io/kiji
            - pkg: github.com/sheaf/sheaf/io/rdf
        io-files:
          files: ["${base-path}/io/files/**", "!$test", "!**/*test/**"]
          deny:
            - pkg: github.com/sheaf/sheaf/cli
            - pkg: github.com/sheaf/sheaf/runners
            - pkg: github.com/sheaf/sheaf/pipelines
            - pkg: github.com/sheaf/sheaf/transforms
            - pkg: github.com/sheaf/sheaf/join
            - pkg: github.com/sheaf/sheaf/io/kiji
            - pkg: github.com/sheaf/sheaf/io/rdf
            - pkg: github.com/sheaf/sheaf/io/table
        internal:
          files: ["${base-path}/internal/**", "!$test", "!**/internal/testkit/**", "!**/*test/**"]
          deny:
            - pkg: github.com/sheaf/sheaf/cli
            - pkg: github.com/sheaf/sheaf/runners
            - pkg: github.com/sheaf/sheaf/pipelines
            - pkg: github.com/sheaf/sheaf/transforms
            - pkg: github.com/sheaf/sheaf/join
            - pkg: github.com/sheaf/sheaf/io/kiji
            - pkg: github.com/sheaf/sheaf/io/rdf
            - pkg: github.com/sheaf/sheaf/io/table
            - pkg: github.com/sheaf/sheaf/io/files
        # What only encodes or parses imports neither Beam nor a store.
        codecs:
          files:
            - "${base-path}/internal/{avro,compression,java,jsondoc,kv}/**"
            - "${base-path}/io/files/{delimited,writable,seqfile/seq,avrofile/container,accumulo/internal}/**"
            - "${base-path}/io/internal/**"
            - "${base-path}/io/kiji/{entity,layout,internal/cell,internal/descriptor}/**"
            - "${base-path}/io/rdf/{term,syntax,internal}/**"
            - "${base-path}/io/rdf/rya/internal/{row,visibility,freetext,temporal,isotime}/**"
            - "${base-path}/join/internal/{codec,kernel}/**"
            - "!$test"
          deny:
            - pkg: github.com/apache/beam
            - pkg: github.com/sheaf/sheaf/internal/batch
            - pkg: github.com/sheaf/sheaf/io/files$
            - pkg: github.com/sheaf/sheaf/io/table
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: context-as-argument
        - name: error-return
        - name: indent-error-flow
        - name: receiver-naming
        - name: var-naming
  exclusions:
    presets: [std-error-handling]
