"""Scripts that find what makes a page hard to use."""

from pathlib import Path

from tests.support.fixtures import missing

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
SERIOUS = """async () => (await axe.run()).violations
  .filter(({ impact }) => ["serious", "critical"].includes(impact))
  .map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html.slice(0, 120))}`)"""
OVERFLOWS = "[...document.querySelectorAll('html, #view')].some((box) => box.scrollWidth > box.clientWidth)"


def axe():
    if not AXE.exists():
        missing("axe-core is not installed. `make lint` installs it.")
    return AXE.read_text()
