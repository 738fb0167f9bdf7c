"""Keys, lists, dates, numbers, settings, labeling interfaces and annotations, however they are spelled."""

import json
from contextlib import suppress
from datetime import date, datetime
from xml.sax.saxutils import quoteattr

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphcue.core.days import date_of, days_of
from graphcue.core.fields import numbers
from graphcue.core.keys import key_of, keys_in
from graphcue.core.words import vectoriser, words
from graphcue.errors import GraphcueError
from graphcue.live.tables import answer_of
from graphcue.settings import Settings, parse_box
from graphcue.studio.interface import parse_interface
from graphcue.studio.mirror import Annotation

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)
printable = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=8)
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["from_name", "value", "choices"]), inner)
    ),
)


def interface(classes, tag="Choices", extra=""):
    choices = "".join(f"<Choice value={quoteattr(name)}/>" for name in classes)
    return parse_interface(
        f'<View><Text name="t" value="$text"/><{tag} name="q" toName="t" {extra}>{choices}</{tag}></View>'
    )


@quick
@given(st.integers(0, 10**19))
def test_a_number_is_one_key_in_any_spelling(number):
    spellings = [number, str(number), f" {number} ", f"{number}.0", f"00{number}"] + [float(number)] * (number < 2**53)
    assert {key_of(spelling) for spelling in spellings} == {str(number)}


@quick
@given(st.lists(printable | st.integers(0, 10**19), max_size=5))
def test_a_list_is_the_same_as_json_or_as_python_prints_it(items):
    expected = [key_of(item) for item in items]
    assert keys_in(items) == keys_in(json.dumps(items)) == keys_in(repr(items)) == expected
    if not any(set(str(item)) & set(",;[]") for item in items):
        assert keys_in(",".join(map(str, items))) == keys_in("; ".join(map(str, items))) == expected


@quick
@given(anything)
def test_any_value_gives_keys(value):
    assert all(isinstance(key, str) and key for key in keys_in(value))


@quick
@given(st.lists(printable, min_size=2, max_size=5, unique=True), st.sampled_from(["Choices", "Taxonomy"]), st.data())
def test_a_result_reads_back_as_the_classes_that_it_ticks(classes, tag, data):
    parsed, chosen = interface(classes, tag), data.draw(st.sets(st.integers(0, len(classes) - 1)))
    assert parsed.classes == classes
    assert parsed.read(parsed.result(sorted(chosen))) == ([classes[place] for place in sorted(chosen)], [])


@quick
@given(anything | st.builds(lambda value: [{"from_name": "q", "value": {"choices": value}}], anything))
def test_any_annotation_gives_only_known_classes(result):
    assert set(interface(["a", "0"]).read(result)[0]) <= {"a", "0"}


@quick
@given(
    st.lists(
        st.sampled_from(
            [
                "<View>",
                "</View>",
                '<Rating maxRating="x"/>',
                "<Rating/>",
                "<Choices>",
                "</Choices>",
                '<Choice value="a"/>',
                "&",
                "\ud800",
            ]
        )
    )
)
def test_any_interface_is_read_or_refused_in_words(pieces):
    with suppress(GraphcueError):
        assert len(parse_interface(f"<View>{''.join(pieces)}</View>").classes) >= 2


def test_an_interface_gives_aliases_nested_classes_and_content_fields():
    parsed = parse_interface(
        """<View><Header value="$title by $author"/><Text name="t" value="$url" valueType="url"/>
        <Image name="i" value="$photo"/><Image name="why" value="https://host.example/why.svg?key=$id"/>
        <Choices name="region" toName="i" perRegion="true"><Choice value="x"/><Choice value="y"/></Choices>
        <Taxonomy name="q" toName="i"><Choice value="Animal" alias="an"><Choice value="Cat"/></Choice></Taxonomy>
        </View>"""
    )
    assert (parsed.classes, parsed.text, parsed.image) == (["an", "an / Cat"], ("title", "author"), ("photo",))


def test_each_annotators_latest_answer_has_one_vote_and_ground_truth_overrules():
    parsed = interface(["a", "b"])

    def says(author, place, skipped=False, truth=False):
        return Annotation(author, parsed.result([place]), skipped, truth, 0, False)

    given = [says(1, 0), says(1, 1), says(2, 1), says(3, 0), says(4, 0, skipped=True)]
    assert answer_of(given, parsed).votes == pytest.approx({"b": 2 / 3, "a": 1 / 3})
    assert answer_of([*given, says(5, 0, truth=True)], parsed).votes == {"a": 1}
    assert answer_of(given, interface(["a", "renamed"])).lost == ["b", "b"]


@pytest.mark.parametrize(
    "spelled",
    [
        "2024-03-13",
        "13/03/2024",
        "3/13/2024",
        "13.03.24",
        "13 Mar 2024",
        "March 13, 2024",
        "2024/03/13 23:59",
        20240313,
        45364,
        1710331200,
        "2024-03-14T01:00+02:00",
        date(2024, 3, 13),
        datetime(2024, 3, 13, 5),
        np.datetime64("2024-03-13"),
    ],
)
def test_a_date_in_any_spelling(spelled):
    assert date_of(days_of([spelled], Settings())[0]) == date(2024, 3, 13)


def test_days_follow_the_time_zone_and_an_ambiguous_date_is_refused():
    assert date_of(days_of(["2024-03-13T20:00Z"], Settings(timezone="Asia/Tokyo"))[0]) == date(2024, 3, 14)
    assert date_of(days_of(["01/02/2024", "25/02/2024"], Settings())[0]) == date(2024, 2, 1)
    assert date_of(days_of(["01/02/2024"], Settings(date_order="month_first"))[0]) == date(2024, 1, 2)
    with pytest.raises(GraphcueError, match="day first or month first"):
        days_of(["01/02/2024"], Settings())


def test_numbers_as_people_type_them():
    def read(*cells):
        return numbers(pd.DataFrame({"x": pd.Series(cells, dtype=object)}), "x")

    np.testing.assert_array_equal(read("1,5", "", "n/a", 2, "1.234,5"), [[1.5], [np.nan], [np.nan], [2], [1234.5]])
    np.testing.assert_array_equal(
        read("1\u00a0664,5", "(2,5)", "3-", "４", "#DIV/0!", "0.5").T[0], [1664.5, -2.5, -3, 4, np.nan, 0.5]
    )
    np.testing.assert_array_equal(read("1,234.5", "2,000"), [[1234.5], [2000]])
    np.testing.assert_array_equal(read("[1, 2]", [3, None], "5;6"), [[1, 2], [3, np.nan], [5, 6]])
    np.testing.assert_array_equal(read("[1, null]", "[None, 2]"), [[1, np.nan], [np.nan, 2]])
    for cells, cause in [
        (["1,234"], "thousands or a decimal"),
        ([[1], [1, 2]], "differ in length"),
        (["x"], "not a number"),
    ]:
        with pytest.raises(GraphcueError, match=cause):
            read(*cells)


def test_text_in_any_script_has_words():
    assert "北京" in set(words("我爱北京")) & set(words("北京很大"))
    assert words("हिन्दी भाषा") == ["हिन्दी", "भाषा"]


def test_the_box_takes_json_or_pairs():
    boxes = ['{"strategy": "entropy", "link_by": ["a", "b"]}', "Strategy = Entropy\n\nlink-by: a, b\nwindow="]
    assert [Settings.of(parse_box(box)).chosen() for box in boxes] == [
        {"strategy": "entropy", "link_by": ["a", "b"]}
    ] * 2
    for box, cause in [
        ("window=1", "greater than or equal to 5"),
        ("rest_days=2", "needs the subject"),
        ("{x", "JSON"),
    ]:
        with pytest.raises(GraphcueError, match=cause):
            Settings.of(parse_box(box))


def test_negation_tone_and_stems_are_kept_and_a_word_in_every_text_counts_for_nothing():
    assert words("Not refunded?! :( 😡") == ["not", "refunded", "?", "!", ":(", "😡", "refun"]
    rows = vectoriser().fit_transform(["the cat", "the cat", "the dog", "the dog"])
    assert (rows @ rows.T).toarray()[0].round(3).tolist() == [1, 1, 0, 0]
