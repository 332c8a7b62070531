// Scripts/check-libraries builds this into several dynamic libraries.

import Dispatch

#if SHARED
  import SharedNotify
#else
  import NotifyCore
#endif

private let ping = NotifyTopic<Void>(name: "ping")

/// Returns how many posts it has heard, and the center's diagnostics.
public func listen(toDiagnostics: Bool, during body: () -> Void) -> String {
  let pings = NotifyCenter.default.record(ping)
  let diagnostics = toDiagnostics ? NotifyCenter.default.record(.diagnostics) : nil
  body()
  NotifyCenter.default.flush(blockingUntil: .now() + 60)
  return "heard \(pings.values.count), \(diagnostics?.values.map(\.kind) ?? [])"
}

public func post() { NotifyCenter.default.post(ping) }
