import Foundation

/// Draws speed-ups as bars on a logarithmic axis.
struct Chart {
  let title: String
  let bars: [(label: String, speedup: Double)]

  private let left: Double = 290
  private let width: Double = 760
  private let top: Double = 52
  private let rowHeight: Double = 26

  var svg: String {
    let bottom: Double = top + rowHeight * Double(bars.count)
    let grid: [String] = [1.0, 10, 100].map { tick in
      """
      <line x1="\(x(tick))" x2="\(x(tick))" y1="\(top - 4)" y2="\(bottom)" stroke="#d0d7de"/>
      <text x="\(x(tick))" y="\(bottom + 18)" text-anchor="middle" fill="#57606a">\(Int(tick))×</text>
      """
    }
    let rows: [String] = bars.enumerated().map { index, bar in
      let y: Double = top + rowHeight * Double(index)
      let (start, end): (Double, Double) = (min(x(1), x(bar.speedup)), max(x(1), x(bar.speedup)))
      return """
        <text x="\(left - 12)" y="\(y + 14)" text-anchor="end">\(bar.label)</text>
        <rect x="\(start)" y="\(y)" width="\(end - start)" height="18" fill="\(bar.speedup < 1 ? "#8c959f" : "#f05138")"/>
        <text x="\(end + 6)" y="\(y + 14)" font-weight="bold">\(rounded(bar.speedup))×</text>
        """
    }
    return """
      <svg xmlns="http://www.w3.org/2000/svg" width="\(width)" height="\(bottom + 32)" \
      font-family="Helvetica, Arial, sans-serif" font-size="13" fill="#1f2328">
      <rect width="100%" height="100%" fill="#ffffff"/>
      <text x="\(width / 2)" y="28" text-anchor="middle" font-size="16" font-weight="bold">\(title)</text>
      \((grid + rows).joined(separator: "\n"))
      </svg>

      """
  }

  private func x(_ speedup: Double) -> Double {
    let smallest: Double = min(1, bars.map(\.speedup).min() ?? 1)
    let largest: Double = max(100, bars.map(\.speedup).max() ?? 0)
    return (left + (width - left - 64) * log(speedup / smallest) / log(largest / smallest))
      .rounded()
  }
}
