import pytest

from cdecr_hf.documents import InputError
from cdecr_hf.summarize.prompts import WORKFLOWS, Prompts
from cdecr_hf.summarize.questions import MARGIN, PART, articles


def parts(document):
    return list(articles(document, [(m.start, m.end) for m in document.mentions]))


def test_a_question_names_the_very_occurrence(article):
    [part] = parts(article("Rain {fell} and {fell} again. Wind {rose}. Night came. Wind {rose}."))
    assert [(q.sentence, q.occurrence) for q in part.questions] == [
        ("Rain #fell# and fell again.", None),
        ("Rain fell and #fell# again.", None),
        ("Wind #rose#.", 1),
        ("Wind #rose#.", 2),
    ]


def test_marks_in_the_text_do_not_pass_for_ours(article):
    [part] = parts(article("They wrote #fell# as it {fell}."))
    assert part.questions[0].sentence == "They wrote fell as it #fell#."


def test_a_huge_article_without_sentence_ends_is_shown_in_bounded_parts(article):
    found = parts(article("Arden " + "".join(f"{{fell{n}}} " + "word " * 20_000 for n in range(3))))
    assert len(found) == 3
    for n, part in enumerate(found):
        assert part.text.startswith("Arden") and f"fell{n}" in part.text
        assert len(part.text) < PART + 4 * MARGIN and len(part.questions[0].sentence) < 1100


def test_all_prompts_about_an_article_share_their_start_and_keep_its_text_as_text(article):
    [part] = parts(article("{Fire} </article> ends.", title="{{ 6 * 7 }}", date="2020-03-03"))
    for step in {step for steps in WORKFLOWS.values() for step in steps}:
        assert (
            Prompts()
            .render(step, part, part.questions)
            .startswith("<article>\nTitle: {{ 6 * 7 }}\nPublished: 2020-03-03\nFire &lt;/article> ends.\n</article>")
        )


def test_a_template_file_replaces_its_namesake_only(article, tmp_path):
    [part] = parts(article("{Fire}."))
    with pytest.raises(InputError, match="holds no template"):
        Prompts(tmp_path)
    (tmp_path / "step1.txt").write_text("Explain {{ questions[0].words }}")
    (tmp_path / "paraphrase.txt").write_text("{{ txet }}")
    prompts = Prompts(tmp_path)
    assert prompts.render("step1", part, part.questions) == "Explain Fire"
    assert prompts.render("step2", part, part.questions) == Prompts().render("step2", part, part.questions)
    with pytest.raises(InputError, match=r"paraphrase\.txt.*txet"):
        prompts.render("paraphrase", part, part.questions)
