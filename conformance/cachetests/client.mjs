// Runs the suite against the base URL in the argument, and prints its cases with their results.
// The suite's own command adds cases for Surrogate-Control, which no RFC defines.
import fetch from 'node-fetch'
import suites from './package/tests/index.mjs'
import { runTests, getResults } from './package/client/runner.mjs'

const atOnce = 100 // as in that command
await runTests(suites, fetch, false, process.argv[2], atOnce)
const results = getResults()
console.log(JSON.stringify(suites.flatMap(suite => suite.tests).filter(test => !test.browser_only).map(test => ({
  id: test.id,
  kind: test.kind ?? 'required',
  dependsOn: test.depends_on,
  failure: results[test.id] === true ? '' : String(results[test.id])
}))))
