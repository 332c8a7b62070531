/// What observers are filed under: a name, a protocol, or every name.
package struct TopicKey: Hashable, Sendable {
  private enum EveryName {}

  /// Empty for a protocol.
  package let name: String
  let hash: Int
  /// Keeps protocols and the wildcard apart from any name. Nil for a name.
  private let type: (any Any.Type)?

  init(name: String) {
    self.name = name
    hash = name.hashValue
    type = nil
  }

  /// The key of a protocol. It is cheap enough to make for each post.
  package init(protocol type: any Any.Type) {
    name = ""
    hash = spreadBits(UInt(bitPattern: ObjectIdentifier(type)))
    self.type = type
  }

  static var all: TopicKey { TopicKey(protocol: EveryName.self) }

  var isName: Bool { type == nil }

  package var isAll: Bool { type == EveryName.self }

  /// How diagnostics and summaries call the topic.
  var displayName: String {
    guard let type else { return name }
    return isAll ? ".all" : String(describing: type)
  }

  @inline(__always)
  package static func == (left: TopicKey, right: TopicKey) -> Bool {
    left.hash == right.hash && left.type == right.type && left.name == right.name
  }

  package func hash(into hasher: inout Hasher) { hasher.combine(hash) }
}

/// A quick hash of an address, whose low bits are always the same.
@inline(__always)
func spreadBits(_ bits: UInt) -> Int {
  Int(truncatingIfNeeded: (UInt64(bits) &* 0x9E37_79B9_7F4A_7C15) >> 32)
}
