extension String {
  /// With control characters and line breaks escaped, so that a name or an error can't forge a line.
  var onOneLine: String {
    let breaking: [Unicode.GeneralCategory] = [.control, .lineSeparator, .paragraphSeparator]
    return unicodeScalars.map {
      breaking.contains($0.properties.generalCategory) ? $0.escaped(asASCII: true) : String($0)
    }.joined()
  }
}
