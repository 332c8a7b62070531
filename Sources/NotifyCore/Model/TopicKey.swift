/// What observers are filed under: a name, a protocol, a group of names, or every name.
struct TopicKey: Hashable, Sendable {
  private enum EveryName {}
  private enum Group {}

  /// Empty for a protocol.
  let name: String
  let hash: Int
  /// Keeps protocols, groups and the wildcard apart from any name. Nil for a name.
  private let type: (any Any.Type)?

  init(name: String) {
    self.name = name
    hash = name.quickHash
    type = nil
  }

  /// The key of a protocol. It is cheap enough to make for each post.
  init(protocol type: any Any.Type) {
    name = ""
    hash = spreadBits(UInt(bitPattern: ObjectIdentifier(type)))
    self.type = type
  }

  /// The key of an `anyOf` or an `or`, which no post has.
  init(anyOf members: [TopicKey]) {
    name = "anyOf(\(members.map(\.name).sorted().joined(separator: ", ")))"
    hash = name.quickHash
    type = Group.self
  }

  static var all: TopicKey { TopicKey(protocol: EveryName.self) }

  var isName: Bool { type == nil }

  var isAll: Bool { type == EveryName.self }

  /// How diagnostics and summaries call the topic.
  var displayName: String {
    guard let type, type != Group.self else { return name }
    return isAll ? ".all" : String(describing: type)
  }

  @inline(__always)
  static func == (left: TopicKey, right: TopicKey) -> Bool {
    left.hash == right.hash && left.isSame(as: right)
  }

  /// `==` without the hashes, for a table that has compared those.
  @inline(__always)
  func isSame(as other: TopicKey) -> Bool {
    address(of: type) == address(of: other.type) && name == other.name
  }

  func hash(into hasher: inout Hasher) { hasher.combine(hash) }
}
