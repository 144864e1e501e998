version: "2"

run:
  tests: true
  build-tags: [conformance, hertz]
  # Editors and several checkouts may lint at the same time.
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - misspell
    - revive
    - unconvert
  settings:
    errcheck:
      # These report a lasting error again at the next read, write or flush, or cannot fail.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - (*bufio.Reader).Discard
        - (*bufio.Writer).Write
        - (*bufio.Writer).WriteByte
        - (*bufio.Writer).WriteString
        - os.Remove
        - os.RemoveAll
    revive:
      rules:
        - name: exported
          # The API's names are fasthttp's, so some repeat their package's name.
          arguments: [disable-stuttering-check]
        - name: package-comments
    staticcheck:
      checks:
        - all
        - -ST1000 # revive checks comments
        - -ST1020
        - -ST1021
        - -ST1022
        - -ST1003 # fasthttp's names, such as NetHttpFormValueFunc and ErrorInvalidURI
        - -ST1012
        - -QF1001 # matters of taste
        - -QF1008
  exclusions:
    generated: strict
    rules:
      # A failed close or deadline leaves nothing to do: the next read or write reports it.
      - linters: [errcheck]
        text: '[.`]([cC]lose\w*|Set(Read|Write)?Deadline)` is not checked'
      # In a test, a failed write or server shows in what is read back.
      - linters: [errcheck]
        path: _test\.go$
        text: '[.`](Write\w*|Flush|Copy\w*|Serve\w*|Shutdown\w*)` is not checked'
      # Tests cover the deprecated names too.
      - linters: [staticcheck]
        path: _test\.go$
        text: SA1019

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable:
    - gofmt
