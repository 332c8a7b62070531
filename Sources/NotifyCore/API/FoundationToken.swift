import Foundation

/// What `addObserver(forName:object:queue:using:)` returns. Dropping it ends nothing.
final class FoundationToken: NSObject, Sendable {
  let token: ObserverToken

  init(_ token: ObserverToken) { self.token = token }
}
