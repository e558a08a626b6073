"""A teacher's own lesson files, sound and malformed."""

import re
from pathlib import Path

import pytest
from dashboard.pages import click, select, text, type_in

from sdofdash.pages.lessons.facts import FACTS
from sdofdash.pages.lessons.files import parse_lesson, read_lessons
from sdofdash.pages.lessons.lesson import BELIEFS, VIEWS
from sdofdash.pages.lessons.page import LessonsPage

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
    assert [name for name in (*VIEWS, *BELIEFS, *FACTS) if f"`{name}`" not in GUIDE] == []


@pytest.mark.parametrize(
    ("sound", "mistake", "line", "words"),
    [
        ("title: Noise", "titel: Noise", 1, "must start with"),
        ("views: signal zeta", "", 1, "needs its views"),
        ("views: signal zeta", "views: signal\nviews: zeta", 5, "already given on line 4"),
        ("zeta=0.1", "zeta=7", 2, "from 0.005 to 2, not “7”"),
        ("zeta=0.1", "zeta = 0.1", 2, "key=value"),
        ("zeta=0.1", "damping=0.1", 2, "“damping” is not a known setting"),
        ("zeta=0.1", "view=broken", 2, "“broken” is not a known group"),
        ("noise=0.25", "zeta=0.1", 3, "leaves the preset as it is"),
        ("noise=0.25", "guess=300", 3, "the guess's zeta"),
        ("noise=0.25", "records=1000", 3, "from 2 to 200"),
        ("signal zeta", "signal plot", 4, "“plot” is not a known view"),
        ("signal zeta", "zeta_beliefs", 4, "needs view=bayes"),
        ("signal zeta", "signal\npath: easy", 5, "“easy” is not a known path"),
        ("signal zeta", "signal\ncontrols: mass", 5, "“mass” is not a known control"),
        ("signal zeta", "signal\nbench: spring", 5, "leave out “action:”"),
        (SOUND, "title: A\nbench: kernels\n# One\nA\n# Do\nB\n# Reveal\nC", 8, "ends without"),
        (r"\zeta", r"\zeeta", 7, r"unknown command, \zeeta"),
        (r"Some $\zeta$.", "Some\n\n$$\\frac{1}{$$", 9, "not valid TeX"),
        ("[x]", "[ ]", 9, "mark one"),
        ("- [x] That", "- [x] That\n- Other", 13, "each choice takes one line"),
        ("## Do", "## Act", 14, "must be “## Do”"),
        ("Drag.", "", 14, "needs some text"),
        ("## Reveal", "", 19, "ends without “## Reveal”"),
        ("{zeta}", "{damping}", 19, "{damping} is not a live number"),
        ("{zeta}", "{zeta", 19, "needs both its braces"),
        ("{zeta}", "zeta}", 19, "needs both its braces"),
        (r"$\zeta$", r"$\frac{1}{2$", 7, "braces do not match"),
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
    markup = r"<i>x</i> ![plot](plot.png) $\text{<i>a</i>} < \frac{zeta}{2}$"
    setting = parse_lesson("noise", SOUND.replace(r"Some $\zeta$.", markup)).setting
    assert "<mfrac>" in setting
    assert setting.count("&lt;i&gt;") == 2
    assert not re.search("<i>|<img", setting)


def page_for(folder, **files):
    for name, content in files.items():
        (folder / name.replace("_", ".")).write_text(content)
    page = LessonsPage(folder)
    with page.changing():
        page.open({"step": "predict"})
    page.__panel__()
    page.layout._handle_msg({"number": 1})
    return page


@pytest.mark.parametrize("sound", [{}, {"good_md": SOUND.replace("Noise", "Noise <b>")}])
def test_the_page_lists_the_mistakes(tmp_path, sound):
    page = page_for(tmp_path, bad_md=SOUND.replace("zeta=0.1", "zeta=<b>"), other_txt=SOUND, **sound)
    assert "bad.md, line 2: zeta must be a number from 0.005 to 2, not “<b>”." in text(page, ".problems")
    assert "other.txt is not read" in text(page, ".problems")
    assert text(page, ".lesson h2, .contents h2") == ("Noise <b>" if sound else "There are no lessons")


def test_a_capital_name_a_number_in_tex_and_an_action_on_a_folded_control_all_work(tmp_path):
    lesson = SOUND.replace("noise=0.25", "tone=1").replace("is {zeta}", r"is $\zeta_{zeta} = {zeta}$")
    page = page_for(tmp_path, Upper_MD=lesson)
    assert page.link()["lesson"] == "Upper"
    type_in(page, "tone", "1")
    assert select(page, ".done")
    click(page, "Reveal")
    assert text(page, ".reveal math") == f"ζzeta={page.attempt.findings.facts['zeta']}"


@pytest.mark.parametrize(
    ("preset", "action"),
    [("segments=10", "segments=20 most_damped=5"), ("source=sunspots", "segments=3"), ("segments=2", "records=3")],
)
def test_a_reveal_first_does_the_action_and_withdraws_when_the_settings_leave_it(preset, action, tmp_path):
    lesson = SOUND.replace("segments=10 zeta=0.1", preset).replace("noise=0.25", action).replace("signal", "tally")
    page = page_for(tmp_path, mine_md=lesson.replace("{zeta}", "{mean_zeta}"))
    click(page, "Reveal")
    assert page.attempt.is_done
    quoted = text(page, ".reveal .prose")
    assert page.attempt.findings.facts["mean_zeta"] in quoted

    click(page, "Show all views")
    type_in(page, "segments", "5")
    assert select(page, ".moved")
    assert not select(page, ".reveal .prose")
    click(page, "Go back")
    assert text(page, ".reveal .prose") == quoted


def test_a_file_with_only_the_first_releases_keys_keeps_its_estimate_and_its_group(tmp_path):
    page = page_for(tmp_path, mine_md=SOUND.replace("zeta=0.1", "zeta=0.1 view=bayes"))
    assert page.lesson.path == "advanced"
    assert select(page, "#bayes #prior_zeta-control")
    assert "pooled" in text(page, ".headline")
    assert "pooled" in text(page_for(tmp_path, mine_md=SOUND), ".headline")
