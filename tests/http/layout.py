"""What a browser has made of a page."""

_SPOILT_WORDS = """() => {
  const spoilt = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const text = walker.currentNode;
    const box = text.parentElement.closest(".tile, .card, .alert, .scroll, body").getBoundingClientRect();
    for (const word of text.data.matchAll(/[A-Za-z0-9]+/g)) {
      const range = new Range();
      range.setStart(text, word.index);
      range.setEnd(text, word.index + word[0].length);
      const pieces = [...range.getClientRects()];
      const isSplit = new Set(pieces.map((piece) => piece.top)).size > 1;
      if (isSplit || pieces.some((piece) => piece.right > box.right + 0.5)) spoilt.push(word[0]);
    }
  }
  return spoilt;
}"""
_CUT_PLOTS = """() => [...document.querySelectorAll("canvas")]
  .filter((canvas) => Math.abs(canvas.width / devicePixelRatio - canvas.closest(".plot").clientWidth) > 1)
  .filter((canvas) => canvas.checkVisibility())
  .map((canvas) => canvas.closest(".plot").ariaLabel)"""


def spoilt(page):
    """Words that are split or cut off, and plots that are not drawn to the width of their place."""
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return page.evaluate(_SPOILT_WORDS) + page.evaluate(_CUT_PLOTS)


def on_a_phone(page):
    page.set_viewport_size({"width": 320, "height": 640})


def plot(page, label):
    return page.locator(f".plot[aria-label^='{label}']")


def place(plot, share):
    """A point so far along a plot."""
    plot.scroll_into_view_if_needed()
    box = plot.locator(".u-over").bounding_box()
    return box["x"] + share * box["width"], box["y"] + box["height"] / 2


def times(plot):
    return plot.evaluate("plot => [plot.chart.scales.x.min, plot.chart.scales.x.max]")
