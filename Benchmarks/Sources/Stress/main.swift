let settings: Settings = .current
print("stress: seed \(settings.seed)")
if settings.includes("mixed") { runMixedPhase(seconds: settings.seconds) }
if settings.includes("delivery") { runDeliveryPhase(seconds: settings.seconds) }
if settings.includes("suspension") { runSuspensionPhase(seconds: max(2, settings.seconds / 10)) }
if settings.includes("memory") {
  // An owner that is added on the main thread is freed there, and any other in the background.
  runMemoryPhase()
  JoinableThread(runMemoryPhase).join()
  checkMemoryBehindAStalledConsumer()
  checkMemoryOfHeldCalls()
  JoinableThread(checkCallsAfterOwnersDie).join()
}
print("stress: passed")
