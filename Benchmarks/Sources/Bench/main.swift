import Foundation

let usage: String = "usage: Scripts/bench [--debug] [--quick] [--only TEXT] [--chart FILE.svg]"
var isQuick: Bool = false
var values: [String: String] = [:]
var arguments: ArraySlice<String> = CommandLine.arguments.dropFirst()
while let argument = arguments.popFirst() {
  if argument == "--quick" {
    isQuick = true
  } else if ["--only", "--chart", "--profile"].contains(argument), let value = arguments.popFirst()
  {
    values[argument] = value
  } else {
    print(usage)
    exit(2)
  }
}

if let profile = values["--profile"] {
  var counts: InstructionCounts = .init(profile: profile)
  exit(try counts.check() ? 0 : 1)
}

let report: Report =
  isQuick
  ? Report(effort: .init(rounds: 1, secondsPerTurn: 0.002), bulkCount: 2_000)
  : Report(effort: .init(rounds: 21, secondsPerTurn: 0.03), bulkCount: 100_000)
if isQuick { print("A quick run shows that the benchmark works. Its timings mean little.") }

let results: [(Comparison, speedup: Double)] = [
  Comparison.everyday, Comparison.onPrivateCenters(bulkCount: report.bulkCount),
].flatMap { report.printComparisons($0, matching: values["--only"]) }
if let path = values["--chart"] {
  let chart: Chart = .init(
    title: "Times as fast as Foundation's NotificationCenter on Linux (log scale)",
    bars: results.filter(\.0.isHeadline).map { ($0.work, $1) }
  )
  try chart.svg.write(toFile: path, atomically: true, encoding: .utf8)
}
if values["--only"] == nil {
  report.printPostsByAudience()
  guard report.printCounts() else {
    print("\nFAILED: a count is beyond its limit.")
    exit(1)
  }
}
