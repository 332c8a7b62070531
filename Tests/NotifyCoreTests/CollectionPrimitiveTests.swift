import Foundation
import TestSupport
import Testing

@testable import NotifyCore

/// The lowest layer's collections, against plain arrays and dictionaries.
@Suite(.timeLimit(.minutes(2)), .watchdog) struct CollectionPrimitiveTests {
  final class Item: ListElement, @unchecked Sendable {
    let id: Int
    let probe: Probe

    init(_ id: Int, rank: Int = 0, probe: Probe = Probe()) {
      self.id = id
      self.probe = probe
      super.init(rank: rank)
    }
  }

  final class List: VersionedList<Item>, @unchecked Sendable {}

  /// Four lists in a table, with one clock.
  final class Lists {
    let table = ConcurrentTable<List>()
    var writer = ConcurrentTable<List>.Writer()
    var version: UInt64 = 0

    func change(_ index: Int, adding: Item? = nil, removing: Item? = nil) {
      let found = writer.find(hash: index) { _ in true }
      let list = writer.occupy(found, in: table) { List(hash: index) }
      var afterUnlock = AfterUnlock()
      version += 1
      if let adding {
        list.add(adding, replacing: removing, version: version, afterUnlock: &afterUnlock)
      } else if let removing {
        list.remove(removing, version: version, afterUnlock: &afterUnlock)
      }
      afterUnlock.perform()
    }

    func borrow(_ index: Int) -> BorrowedList<Item> {
      BorrowedList(in: table.borrow(on: .current), hash: index, on: .current) { _ in true }
    }

    deinit {
      for list in writer.entries {
        for item in list.elements { change(list.hash, removing: item) }
      }
    }
  }

  final class Reader {
    let list: BorrowedList<Item>
    let expected: [Int]

    init(_ list: consuming BorrowedList<Item>, expected: [Int]) {
      self.list = list
      self.expected = expected
    }
  }

  func ordered(_ items: [Item]) -> [Int] {
    items.sorted { ($1.rank, $0.id) < ($0.rank, $1.id) }.map(\.id)
  }

  @Test(arguments: 1...20)
  func borrowedListShowsWhatAnArrayHeldAtThatMoment(seed: UInt64) {
    var generator = SeededGenerator(seed: seed)
    let (lists, freed) = (Lists(), Log<Int>())
    var (model, readers, made) = ([Item](), [Reader](), 0)
    for id in 0..<400 {
      func item() -> Item {
        made += 1
        return Item(
          id,
          rank: .random(in: 0..<4, using: &generator),
          probe: Probe { _ in freed.add(id) }
        )
      }
      let choice = Int.random(in: 0..<10, using: &generator)
      // It grows, then shrinks, so that the buffer is compacted both ways.
      if choice < (id < 200 ? 5 : 2) || model.isEmpty {
        model.append(item())
        lists.change(0, adding: model.last)
      } else if choice < 8 {
        let removed = model.remove(at: .random(in: model.indices, using: &generator))
        if choice == 7 { model.append(item()) }
        lists.change(0, adding: choice == 7 ? model.last : nil, removing: removed)
      } else if choice == 8 {
        readers.append(Reader(lists.borrow(0), expected: ordered(model)))
      } else if !readers.isEmpty {
        readers.remove(at: .random(in: readers.indices, using: &generator))
      }
      let reachable = Set(model.map(\.id) + readers.flatMap(\.expected))
      #expect(reachable.isDisjoint(with: freed.values))
      #expect(reachable.count + freed.values.count == made)
      for reader in readers { #expect(reader.list.collect().map(\.id) == reader.expected) }
      #expect(lists.borrow(0).collect().map(\.id) == ordered(model))
    }
  }

  @Test(arguments: 1...20)
  func pairsOfListsWalkAsOneSortedArray(seed: UInt64) {
    var generator = SeededGenerator(seed: seed)
    let (lists, listCount) = (Lists(), Int(seed % 4) + 1)
    let items = (0..<40).map { Item($0, rank: .random(in: 0..<3, using: &generator)) }
    for item in items { lists.change(.random(in: 0..<listCount, using: &generator), adding: item) }
    var first = ListPair(lists.borrow(0), lists.borrow(1))
    var second = ListPair(lists.borrow(2), lists.borrow(3))
    var walked: [Int] = []
    first.visitEach(mergedWith: &second) { walked.append($0.id) }
    #expect(walked == ordered(items))
  }

  #if DEBUG
    @Test func invariantsAreCheckedInTheseTests() { #expect(isDueForInvariantCheck(size: 1)) }
  #endif

  @Test func listResumesAtTheElementThatStoppedIt() {
    let lists = Lists()
    for id in 0..<4 { lists.change(0, adding: Item(id)) }
    var list = lists.borrow(0)
    let didFinish = list.advance { $0.id < 2 }
    #expect(!didFinish)
    #expect(list.collect().map(\.id) == [2, 3])
  }

  @Test(arguments: 1...20)
  func tableFindsWhatADictionaryHas(seed: UInt64) {
    final class Entry: TableEntry, @unchecked Sendable {
      let key: Int
      init(_ key: Int) {
        self.key = key
        // Few hashes, so that they collide.
        super.init(hash: key % 13)
      }
    }
    var generator = SeededGenerator(seed: seed)
    let table = ConcurrentTable<Entry>()
    var (writer, model) = (ConcurrentTable<Entry>.Writer(), [Int: Entry]())
    func find(_ key: Int, hash: Int) -> Entry? {
      table.borrow(on: .current).withEntry(hash: hash, where: { $0.key == key }, { $0 })
    }
    for step in 0..<600 {
      let key = Int.random(in: 0..<60, using: &generator)
      if Int.random(in: 0..<10, using: &generator) < (step < 300 ? 7 : 1) {
        let found = writer.find(hash: key % 13) { $0.key == key }
        let entry = writer.occupy(found, in: table) { Entry(key) }
        #expect((model.updateValue(entry, forKey: key) ?? entry) === entry)
      } else if let entry = model.removeValue(forKey: key) {
        writer.vacate(entry, in: table)
      }
      #expect(writer.entries.map(\.key).sorted() == model.keys.sorted())
      #expect(model.allSatisfy { find($0.key, hash: $0.key % 13) === $0.value })
    }
    #expect(find(65, hash: 0) == nil)
  }

  @Test(arguments: 1...20)
  func inboxBehavesAsAnArrayWithABusyFlag(seed: UInt64) {
    var generator = SeededGenerator(seed: seed)
    let inbox = Inbox<Box<Int>>()
    var (model, isBusy) = ([Int](), false)
    for value in 0..<300 {
      switch Int.random(in: 0..<4, using: &generator) {
      case 0:
        #expect(inbox.push(Box(value)) == !isBusy)
        (model, isBusy) = (model + [value], true)
      case 1:
        #expect(inbox.pushIfBusy(Box(value)) == isBusy)
        if isBusy { model.append(value) }
      case 2:
        #expect(inbox.peekAll().map(\.value) == model)
        let taken = inbox.takeAll().elements
        #expect(taken.map(\.value) == model)
        model = []
      default:
        if isBusy { #expect(inbox.becomeIdleIfEmpty() == model.isEmpty) }
        isBusy = !model.isEmpty
      }
      #expect([inbox.isBusy, inbox.isEmpty] == [isBusy, model.isEmpty])
    }
  }

  @Test func inboxHandsRacingPushesToOneConsumerAtATime() async {
    final class Shared: Sendable { let inbox = Inbox<Box<Int>>() }
    let (shared, taken) = (Shared(), Log<Int>())
    await race(3) { thread in
      for value in 0..<2000 where shared.inbox.push(Box(3 * value + thread)) {
        repeat {
          shared.inbox.takeAll().takeEach { taken.add($0.value) }
        } while !shared.inbox.becomeIdleIfEmpty()
      }
    }
    for thread in 0..<3 {
      #expect(taken.values.filter { $0 % 3 == thread }.map { $0 / 3 } == Array(0..<2000))
    }
  }

  @Test func referringObjectOwnsItsReferenceApartFromItsFlags() {
    let freed = Log<String>()
    do {
      let object = ReferringObject<Probe>(flags: 1)
      for name in ["first", "second"] {
        _ = object.withReference { $0.exchange(Probe(name, log: freed)) }
      }
      #expect(object.insertFlags(2) == 1 && object.withReference { $0.load() } != nil)
      #expect(freed.values == ["first"])
      withExtendedLifetime(object) {}
    }
    #expect(freed.values == ["first", "second"])
  }

  @Test func weakKeyTableForgetsDeadKeysAndKeepsTheLiving() {
    let (table, living, freed) = (WeakKeyTable<Probe>(), Probe(), Log<String>())
    table.update(living) { $0 = Probe("living", log: freed) }
    let doomed = Log<Probe>()
    for _ in 0..<1000 {
      let key = Probe()
      doomed.add(key)
      table.update(key) { $0 = Probe("dead", log: freed) }
    }
    #expect(freed.values.isEmpty)
    doomed.take()
    #expect(table.update(Probe()) { $0 } == nil)
    table.prune()
    #expect(freed.values == Array(repeating: "dead", count: 1000))
    #expect(table.update(living) { $0 } != nil)
  }

  @Test func shrinkingGivesCapacityBackAndKeepsTheRest() {
    var array = Array(0..<1_000)
    var (set, dictionary) = (Set(array), Dictionary(uniqueKeysWithValues: array.map { ($0, -$0) }))
    for removed in (3..<1_000).reversed() {
      #expect(array.removeLastAndShrink() == removed)
      set.removeAndShrink(removed)
      dictionary.removeAndShrink(removed)
    }
    #expect(array == [0, 1, 2])
    #expect(set == [0, 1, 2])
    #expect(dictionary == [0: 0, 1: -1, 2: -2])
    #expect([array.capacity, set.capacity, dictionary.capacity].allSatisfy { $0 < 100 })
  }

  @Test(arguments: 1...10)
  func lazyHeapYieldsItsMembersInOrder(seed: UInt64) {
    var generator = SeededGenerator(seed: seed)
    var members = Set<UInt64>()
    var heap = LazyHeap<UInt64> { members.contains($0) }
    for key in (0..<2000 as Range<UInt64>).shuffled(using: &generator) {
      members.insert(key)
      heap.insert(key, at: key)
      if key % 3 == 0, let leaver = members.sorted().randomElement(using: &generator) {
        members.remove(leaver)
      }
      let first = heap.first()?.key
      #expect(first == members.min())
      if key % 2 == 0, let first {
        heap.removeFirst()
        members.remove(first)
      }
    }
    #expect(heap.members.map(\.key) == members.sorted())
  }

  @Test(arguments: 1...10)
  func dequeBehavesAsAnArrayWhileItGrowsAndShrinks(seed: UInt64) {
    var generator = SeededGenerator(seed: seed)
    var (deque, model) = (Deque<Box<Int>>(), [Int]())
    for value in 0..<3000 {
      let isGrowing = value / 500 % 2 == 0
      if Int.random(in: 0..<5, using: &generator) < (isGrowing ? 4 : 1) {
        deque.append(Box(value))
        model.append(value)
      } else if value % 7 == 0, let position = model.indices.randomElement(using: &generator) {
        #expect(deque.remove(at: position)?.value == model.remove(at: position))
      } else {
        #expect(deque.popFirst()?.value == (model.isEmpty ? nil : model.removeFirst()))
      }
      #expect(deque.withFirst { $0.value } == model.first)
      #expect(deque.last?.value == model.last && deque.count == model.count)
      if value % 100 == 0 { #expect(deque.elements.map(\.value) == model) }
    }
  }

  @Test func shortListOwnsWhatHasNotBeenTaken() {
    let freed = Log<String>()
    do {
      let list = ShortList<Probe>()
      let added = (1...17).map { list.append(Probe("\($0)", log: freed)) }
      #expect(added == Array(repeating: true, count: 16) + [false])
      _ = list.popFirst()
      #expect(freed.take() == ["17", "1"])
      #expect(list.count == 15)
    }
    #expect(freed.values == (2...16).map { "\($0)" })
  }

  @Test func lazyHeapForgetsThoseThatLeftBehindAStayer() {
    let (stayer, freed) = (Probe(), Log<String>())
    var heap = LazyHeap<Probe> { $0 === stayer }
    heap.insert(stayer, at: 0)
    for key in 1...1000 as ClosedRange<UInt64> { heap.insert(Probe("left", log: freed), at: key) }
    #expect(freed.values.count > 950)
    withExtendedLifetime(heap) {}
  }

  @Test func batonHasOneHolderAndSkipsNobody() async {
    let (baton, turns) = (Baton<Box<Int>>(), Log<Int>())
    await race(3) { thread in
      for value in stride(from: thread, to: 6000, by: 3) where baton.push(Box(value)) {
        while let next = baton.next() { turns.add(next.value) }
      }
    }
    for thread in 0..<3 {
      #expect(
        turns.values.filter { $0 % 3 == thread } == Array(stride(from: thread, to: 6000, by: 3))
      )
    }
    #expect(!baton.isBusy)
  }
}
