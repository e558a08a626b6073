"""A teacher's own lesson files, sound and malformed."""

import re
from pathlib import Path

import pytest
from bokeh.document import Document
from bokeh.io.doc import patch_curdoc

from sdofdash.explore.scene import compose
from sdofdash.explore.state import ExploreState
from sdofdash.lessons import page as page_module
from sdofdash.lessons.attempt import Attempt
from sdofdash.lessons.facts import FACTS
from sdofdash.lessons.files import parse_lesson, read_lessons
from sdofdash.lessons.lesson import VIEWS
from sdofdash.sources import built_in_sources

GUIDE = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text(encoding="utf-8")
SOUND = r"""title: Noise
preset: segments=10 zeta=0.1
action: noise=0.25
views: signal zeta

## Setting
Some $\zeta$.

## Predict
Which?
- [ ] This
- [x] That

## Do
Drag.

## Reveal
It was {before.zeta},
and is {zeta}.
"""


def test_the_guides_example_is_a_lesson_and_the_guide_names_every_view_and_number():
    lesson = parse_lesson("noise", re.search(r"```markdown\n(.*?)```", GUIDE, re.DOTALL)[1])
    assert lesson.action.changes == {"noise": 0.25}
    assert [name for name in (*VIEWS, *FACTS) if f"`{name}`" not in GUIDE] == []


@pytest.mark.parametrize(
    ("sound", "mistake", "line", "words"),
    [
        ("title: Noise", "titel: Noise", 1, "must start with"),
        ("views: signal zeta", "", 1, "needs its views"),
        ("views: signal zeta", "views: signal\nviews: zeta", 5, "already given on line 4"),
        ("zeta=0.1", "zeta=7", 2, "from 0.005 to 0.95, not “7”"),
        ("zeta=0.1", "zeta = 0.1", 2, "key=value"),
        ("zeta=0.1", "damping=0.1", 2, "“damping” is not a known setting"),
        ("zeta=0.1", "view=broken", 2, "“broken” is not a known group"),
        ("noise=0.25", "zeta=0.1", 3, "leaves the preset as it is"),
        ("noise=0.25", "guess=300", 3, "the guess's zeta"),
        ("noise=0.25", "records=1000", 3, "from 2 to 200"),
        ("signal zeta", "signal plot", 4, "“plot” is not a known view"),
        (r"\zeta", r"\zeeta", 7, r"unknown command, \zeeta"),
        (r"Some $\zeta$.", "Some\n\n$$\\frac{1}{$$", 9, "not valid TeX"),
        ("[x]", "[ ]", 9, "mark one"),
        ("- [x] That", "- [x] That\n- Other", 13, "each choice takes one line"),
        ("## Do", "## Act", 14, "must be “## Do”"),
        ("Drag.", "", 14, "needs some text"),
        ("## Reveal", "", 19, "ends without “## Reveal”"),
        ("{zeta}", "{damping}", 19, "{damping} is not a live number"),
        ("Drag.", "Drag \udcb5.", 15, "UTF-8"),
        (SOUND, "", 1, "needs its title"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_mistake_is_reported_by_file_and_line_and_spares_the_others(tmp_path, sound, mistake, line, words):
    (tmp_path / "bad.md").write_bytes(SOUND.replace(sound, mistake).encode(errors="surrogateescape"))
    (tmp_path / "good.md").write_text(SOUND)
    lessons, (problem,) = read_lessons(tmp_path)
    assert list(lessons) == ["good"]
    assert problem.startswith(f"bad.md, line {line}: ")
    assert words in problem


def test_a_windows_file_with_a_pasted_link_reads_the_same(tmp_path):
    pasted = SOUND.replace("segments=10 zeta=0.1", "http://localhost:5006/?page=explore&segments=10&zeta=0.1")
    (tmp_path / "noise.md").write_text(pasted, encoding="utf-8-sig", newline="\r\n")
    (tmp_path / "._noise.md").write_bytes(b"\xff")
    assert read_lessons(tmp_path) == ({"noise": parse_lesson("noise", SOUND)}, [])


def test_markup_stays_text_and_equations_become_mathml():
    text = r"<i>x</i> ![plot](plot.png) $\text{<i>a</i>} < \frac{zeta}{2}$"
    setting = parse_lesson("noise", SOUND.replace(r"Some $\zeta$.", text)).setting
    assert "<mfrac>" in setting
    assert setting.count("&lt;i&gt;") == 2
    assert not re.search("<i>|<img|data-text", setting)


@pytest.mark.parametrize("sound_files", [0, 1])
def test_the_page_lists_the_mistakes(tmp_path, monkeypatch, sound_files):
    monkeypatch.setattr("panel.state.onload", lambda callback: None)  # there is no browser to load
    (tmp_path / "bad.md").write_text(SOUND.replace("zeta=0.1", "zeta=<b>"))
    for number in range(sound_files):
        (tmp_path / f"{number}.md").write_text(SOUND.replace("Noise", "Noise <b>"))
    document = Document()
    with patch_curdoc(document):
        page = page_module.LessonsPage({}, folder=tmp_path)
    page.template.add_variable("pages", {"lessons": "Lessons"})
    page.template.save(tmp_path / "page.html", resources="cdn")
    html = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "bad.md, line 2: zeta must be a number from 0.005 to 0.95, not “&lt;b&gt;”." in html
    assert ("Noise &lt;b&gt;" if sound_files else "There are no lessons") in html


@pytest.mark.parametrize(
    ("preset", "action"),
    [("segments=10", "segments=20 most_damped=5"), ("source=sunspots", "segments=3"), ("segments=2", "records=3")],
)
def test_a_reveal_first_does_the_action_and_keeps_its_numbers_afterwards(preset, action):
    text = SOUND.replace("segments=10 zeta=0.1", preset).replace("noise=0.25", action).replace("signal", "tally")
    attempt = Attempt(parse_lesson("mine", text))
    state = ExploreState(attempt.lesson.preset, built_in_sources())

    def draw():
        attempt.measure(compose(state.request()))
        attempt.follow(state, attempt.findings)
        return attempt.texts()

    attempt.reveal(state, None)
    assert "revealed" not in draw()
    draw()
    revealed = draw()
    assert {"done", "revealed"} <= revealed.keys()

    state.set_control("segments", "5")
    moved = draw()
    assert "moved_on" in moved
    assert moved["quoted_mean_zeta"] == revealed["quoted_mean_zeta"] != attempt.findings.facts["mean_zeta"]
