import re
from pathlib import Path


def test_the_manuals_scorer_decides_the_links():
    (example,) = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[1] / "docs/extending.md").read_text(), re.S)
    names = {}
    exec(example, names)
    assert [mention.words for mention in names["result"].events[0].mentions] == ["fire", "fire"]
    reworded = ["A fire destroyed the Orlen mill on Monday.", "A blaze destroyed the Orlen mill on Monday."]
    events = names["resolver"].resolve(reworded, progress=False).events
    assert sorted(len(event.mentions) for event in events) == [1, 1, 2]
