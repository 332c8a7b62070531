import Foundation

/// What `addObserver(forName:object:queue:using:)` returns. Dropping it ends nothing.
final class FoundationToken: NSObject, Sendable {
  /// Nil if the registration was refused.
  let token: ObserverToken?

  init(_ token: ObserverToken?) { self.token = token }
}
